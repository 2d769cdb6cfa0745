"""What a file's columns hold: found from a training file, or read as a model says."""
