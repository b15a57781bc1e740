"""`model.kind: trees`: LightGBM in place of the linear model, on the same steps, columns and folds."""
