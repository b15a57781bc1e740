"""`search`: look for better features. docs/search.md gives the method."""
