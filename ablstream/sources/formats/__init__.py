"""Decode bytes into records, for every kind of source."""
