"""One page about a run, which works offline."""
