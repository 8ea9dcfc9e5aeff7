"""Which runs of words are phrases."""
