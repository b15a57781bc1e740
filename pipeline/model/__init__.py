"""Logistic regression from scratch. Arrays in, arrays out: nothing here knows of tables or files."""
