"""What a format can hold: the rules, or a graph derived from the sequence model."""
