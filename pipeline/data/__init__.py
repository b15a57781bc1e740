"""From a file to a typed table, and from predictions to a submission."""
