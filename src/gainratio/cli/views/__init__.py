"""What the commands print about a table, a model and its results."""
