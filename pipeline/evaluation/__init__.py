"""How good a config is, and whether another is better."""
