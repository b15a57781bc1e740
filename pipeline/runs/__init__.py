"""A run is a folder that appears whole or not at all. docs/runs.md gives its format."""
