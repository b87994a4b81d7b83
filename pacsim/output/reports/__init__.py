"""What `choose`, `compare` and `race` return, and how each reads."""
