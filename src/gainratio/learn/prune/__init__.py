"""The ways to cut a grown tree back."""
