"""A race: all models go down one random order of the examples, and each stops as soon as it safely can."""
