"""Evidence and people's answers in, a grammar out."""
