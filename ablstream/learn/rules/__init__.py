"""Readable rules for each intent, found by aligning its utterances."""
