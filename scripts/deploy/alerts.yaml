# Prometheus rules for `kconsume --listen`, and for the files that --metrics writes and node_exporter serves.
# The lag rules need `klag --metrics FILE` to run, as in the crontab.
groups:
  - name: millrace
    rules:
      - alert: MillraceBehind
        expr: max by (group, topic) (millrace_lag_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} is more than 15 minutes behind on {{ $labels.topic }}"

      - alert: MillraceMessagesExpired
        expr: sum by (group, topic) (millrace_lag_expired_messages) > 0
        labels: {severity: critical}
        annotations:
          summary: "Kafka deleted messages of {{ $labels.topic }} before {{ $labels.group }} read them"

      # Only kconsume succeeds on an idle topic too: the later stages do not run for an empty batch.
      - alert: MillraceStalled
        expr: time() - millrace_last_success_timestamp_seconds{tool="kconsume"} > 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.group $labels.file }} has finished no batch for 15 minutes"

      # A stage's series begins with its first batch, and increase() does not see what that one made.
      - alert: MillraceDeadLetters
        expr: >
          increase(millrace_records_dead_total[15m]) > 0
          or (millrace_records_dead_total > 0 unless millrace_records_dead_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tool }} is making dead letters; dlq-retry --summary tells why"

      - alert: MillraceUnaccounted
        expr: increase(millrace_tally_records_total{count="unaccounted"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A foreign filter of {{ $labels.group }} is swallowing records"

      - alert: MillraceRetrying
        expr: rate(millrace_retries_total[10m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tool }} keeps having to try again"

      - alert: MillraceMirrorFailing
        expr: millrace_mirror_failed == 1 or time() - millrace_mirror_merged_until_seconds > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "bq-mirror is not merging {{ $labels.dataset }}.{{ $labels.table }}"

      - alert: MillraceUnwatched
        expr: absent(millrace_lag_messages) or absent(millrace_last_success_timestamp_seconds{tool="kconsume"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Metrics of klag or kconsume are missing, so the other alerts cannot fire"
