"""Say how like the stream an utterance is, and mend its slips."""
