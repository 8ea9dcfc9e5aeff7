"""The snapshot and its parser: what a user loads. It imports no learner, store or source."""
