"""Cut an utterance into phrases, and give each its class."""
