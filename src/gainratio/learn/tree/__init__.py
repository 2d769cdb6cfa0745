"""The one grower, and the tree that it grows."""
