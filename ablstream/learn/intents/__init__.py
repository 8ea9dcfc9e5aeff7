"""Group utterances by what they ask, and learn to tell the groups apart."""
