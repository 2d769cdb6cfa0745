"""Quinlan's ID3 and C4.5 for today's Python."""
