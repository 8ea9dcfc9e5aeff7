"""Score spans, and choose brackets that do not cross."""
