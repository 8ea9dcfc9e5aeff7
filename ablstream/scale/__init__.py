"""Past one process: shards and snapshots on Kafka, backfill on Dask."""
