"""Each attribute's candidate split at a node, and the choice among them."""
