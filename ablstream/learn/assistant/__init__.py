"""Named intents, learned from what people said with the help of the stream."""
