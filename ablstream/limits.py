"""The stated limits."""

MAX_RECORD_BYTES = 64 * 1024
MAX_RECORD_WORDS = 2_000
MAX_BODY_BYTES = 16 * 1024 * 1024

# Queries wait for the batch being indexed, so sources keep their batches about this small.
BATCH_BYTES = 128 * 1024

IDEMPOTENCY_SECONDS = 24 * 60 * 60
IDEMPOTENCY_KEYS = 100_000
