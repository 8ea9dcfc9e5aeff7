"""Rules: what people read, and what exports write."""
