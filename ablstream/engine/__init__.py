"""The one engine behind `run`, `learn` and the library."""
