"""A model as text, code and pictures."""
