"""Words, lists and names, as a format must spell them."""
