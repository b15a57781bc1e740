"""From a table to a matrix: steps add columns, and terms turn columns into the model's inputs."""
