"""Say what an utterance asks for."""
