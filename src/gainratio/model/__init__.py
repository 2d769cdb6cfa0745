"""What a fitted model is: immutable, NumPy only, and without training rows."""
