"""The snapshot: classes, graph and templates, and what can be done with them."""
