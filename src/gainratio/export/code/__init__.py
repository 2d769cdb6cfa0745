"""A model as a program that predicts as it does."""
