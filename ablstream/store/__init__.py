"""Keep sentences, positions, edits and snapshots on disk."""
