groups:
  - name: ablstream
    rules:
      - alert: AblstreamDown
        expr: up{job="ablstream"} == 0 or absent(up{job="ablstream"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The daemon cannot be scraped. If it stopped itself, its last log line says why.

      - alert: AblstreamReplicaDown
        # Discovery forgets a replica that has gone, so the last line looks for all of them.
        expr: |
          up{job="ablstream-replicas"} == 0 or ablstream_ready{job="ablstream-replicas"} == 0
          or (sum(count_over_time(up{job="ablstream-replicas"}[1d])) unless sum(up{job="ablstream-replicas"}))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot be scraped or has no snapshot, or none is left. /readyz says why.

      - alert: AblstreamSourceDown
        expr: ablstream_source_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A source cannot be read. /readyz says why; snapshots are still served.

      - alert: AblstreamFallingBehind
        expr: |
          (ablstream_source_lag_records > 100000 and deriv(ablstream_source_lag_records[15m]) >= 0)
          or (ablstream_source_lag_bytes > 1e7 and deriv(ablstream_source_lag_bytes[15m]) >= 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Lag is large and not shrinking. Records that expire unread are lost.

      - alert: AblstreamSnapshotsFailing
        # increase() cannot see what a counter held at its first scrape, hence the second line.
        expr: |
          increase(ablstream_snapshot_failures_total[15m]) > 0
          or (ablstream_snapshot_failures_total > 0 unless ablstream_snapshot_failures_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: A snapshot failed. The last good one is served; the log has the cause.

      - alert: AblstreamSnapshotStale
        expr: |
          ablstream_snapshot_age_seconds > 1800 and ablstream_snapshot_pending == 1
          and ablstream_snapshot_held == 0 and ablstream_gate_blocked == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: New text has waited over half an hour for a snapshot.

      - alert: AblstreamSnapshotHeld
        expr: ablstream_snapshot_held == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: The latest snapshot has been held at one version for a day.

      - alert: AblstreamGateBlocked
        expr: ablstream_gate_blocked == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: New snapshots do worse on the gate's file and are not served. /v1/status says how.

      - alert: AblstreamRejectingRecords
        expr: |
          sum without (reason) (rate(ablstream_rejected_records_total[10m]))
          > 0.05 * rate(ablstream_sentences_total[10m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over one record in twenty is rejected. Check the input format and text field.

      - alert: AblstreamDiskFull
        expr: |
          increase(ablstream_http_requests_total{status="507"}[15m]) > 0
          or (ablstream_http_requests_total{status="507"} > 0
            unless ablstream_http_requests_total{status="507"} offset 15m)
        labels: {severity: critical}
        annotations:
          summary: Requests are refused because the state cannot be written.

      - alert: AblstreamOverMemoryBudget
        expr: ablstream_resident_memory_bytes > ablstream_memory_budget_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The daemon holds more memory than its budget.

      - alert: AblstreamCoverageFell
        expr: |
          avg_over_time(ablstream_coverage_ratio[30m])
          < 0.5 * avg_over_time(ablstream_coverage_ratio[1d])
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Under half the usual share of the stream is familiar to the snapshot.

      - alert: AblstreamTrend
        expr: ablstream_trends > 0
        for: 2m
        labels: {severity: info}
        annotations:
          summary: Some {{ $labels.kind }} are rising or new. `ablstream trends` says which.

      # Both compare the share of the last ten minutes with that of the last day.
      - alert: AblstreamUnfamiliarTrafficGrew
        expr: |
          sum without (intent) (increase(ablstream_intent_sentences_total{intent="unfamiliar"}[10m]))
            / sum without (intent) (increase(ablstream_intent_sentences_total[10m]))
          > 0.1 + sum without (intent) (increase(ablstream_intent_sentences_total{intent="unfamiliar"}[1d]))
            / sum without (intent) (increase(ablstream_intent_sentences_total[1d]))
          and sum without (intent) (increase(ablstream_intent_sentences_total[10m])) >= 100
        labels: {severity: warning}
        annotations:
          summary: People are asking for something new. The page's Changes tab says what.

      - alert: AblstreamUnnamedTrafficGrew
        expr: |
          increase(ablstream_unnamed_sentences_total[10m])
            / sum without (intent) (increase(ablstream_intent_sentences_total[10m]))
          > 0.1 + increase(ablstream_unnamed_sentences_total[1d])
            / sum without (intent) (increase(ablstream_intent_sentences_total[1d]))
          and sum without (intent) (increase(ablstream_intent_sentences_total[10m])) >= 100
        labels: {severity: info}
        annotations:
          summary: More traffic goes to intents that nobody has named. Name or teach them.
