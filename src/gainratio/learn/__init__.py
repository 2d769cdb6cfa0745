"""From cases to a model."""
