"""Selection learning: choose brackets that do not cross."""
