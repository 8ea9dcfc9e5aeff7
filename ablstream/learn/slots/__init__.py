"""Slots with roles, learned from answers with the help of the stream."""
