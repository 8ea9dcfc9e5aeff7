"""The daemon's HTTP side: intake, queries, snapshots, edits, metrics and the page."""
