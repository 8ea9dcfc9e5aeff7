"""What a slot means: its catalogue, or its type."""
