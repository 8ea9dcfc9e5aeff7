"""The weighted graph over classes, and its commonest paths."""
