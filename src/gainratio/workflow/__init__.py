"""The jobs that the front ends share."""
