"""What a model does, where it errs and what its data looks like, as plain values for a page or a terminal."""
