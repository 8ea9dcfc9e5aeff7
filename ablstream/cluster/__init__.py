"""Group substitutable phrases into classes."""
