"""Turn records into numbered words: decode, mask, split."""
