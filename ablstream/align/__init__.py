"""Alignment learning: the two trees, their statistics and the hypotheses."""
