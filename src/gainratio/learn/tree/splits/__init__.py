"""Counting a node's cases by value, and finding the best split of each kind."""
