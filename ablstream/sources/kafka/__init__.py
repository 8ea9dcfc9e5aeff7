"""A Kafka topic as a source, and the clients that `scale` shares."""
