"""The sequence model: n-grams, topics, the threshold of acceptance, and the class graph."""
