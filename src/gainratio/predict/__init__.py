"""Using a model: prediction, evaluation, explanation and consultation."""
