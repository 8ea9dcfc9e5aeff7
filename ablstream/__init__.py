"""Learn the grammar of a live text stream, with no labels."""
