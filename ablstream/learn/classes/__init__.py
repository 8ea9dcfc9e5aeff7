"""Group substitutable words and phrases into classes."""
