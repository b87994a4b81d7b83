"""Learning rules. Most pick the hypothesis of least score; `outside.py` judges those that may leave the class."""
