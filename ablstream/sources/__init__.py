"""Yield batches of records with their position."""
