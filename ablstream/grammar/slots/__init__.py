"""Find the values in an utterance."""
