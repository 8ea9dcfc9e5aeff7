"""The stated limits."""

MAX_RECORD_BYTES = 64 * 1024
MAX_RECORD_WORDS = 2_000
MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_WAITING_BYTES = 2 * MAX_BODY_BYTES  # of bodies: posted sentences, and again for all others
MAX_HEAD_BYTES = 256 * 1024

MAX_CONNECTIONS = 2_048
FIRST_REQUEST_SECONDS = 10
IDLE_SECONDS = 75  # longer than a client's idle time, or a request may meet a closing connection
STALL_SECONDS = 30  # without a byte of a body sent, or of an answer read

# Queries wait for the batch being indexed, so sources keep their batches about this small.
BATCH_BYTES = 128 * 1024

IDEMPOTENCY_SECONDS = 24 * 60 * 60
IDEMPOTENCY_KEYS = 100_000
