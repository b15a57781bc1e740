"""Newton's method, L-BFGS, l1, and all else that is there for speed."""
