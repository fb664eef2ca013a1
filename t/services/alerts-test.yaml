# For `promtool test rules`: half an hour of a healthy pipeline, then an hour of every fault at once.
rule_files: [../../scripts/deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'millrace_lag_messages{group="g",topic="t",partition="0"}', values: 5+0x90}
      - {series: 'millrace_lag_seconds{group="g",topic="t",partition="0"}', values: 30+0x30 90+60x59}
      - {series: 'millrace_lag_expired_messages{group="g",topic="t",partition="0"}', values: 0+0x30 7+0x59}
      - {series: 'millrace_last_success_timestamp_seconds{tool="kconsume"}', values: 0+60x30 1800+0x59}
      - {series: 'millrace_last_success_timestamp_seconds{tool="gcs-put"}', values: 0+0x90}
      - {series: 'millrace_records_dead_total{tool="pb-decode"}', values: 3+0x30 4+1x59}
      - {series: 'millrace_records_dead_total{tool="partition-path"}', values: _x85 4+0x5}
      - {series: 'millrace_tally_records_total{count="unaccounted"}', values: 0+0x30 1+1x59}
      - {series: 'millrace_retries_total{tool="gcs-put"}', values: 0+1x30 60+30x59}
      - {series: 'millrace_mirror_failed{dataset="d",table="t"}', values: 0+0x30 1+0x59}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="MillraceBehind"}', value: 1}
          - {labels: '{alertname="MillraceMessagesExpired"}', value: 1}
          - {labels: '{alertname="MillraceStalled"}', value: 1}
          - {labels: '{alertname="MillraceDeadLetters"}', value: 2}
          - {labels: '{alertname="MillraceUnaccounted"}', value: 1}
          - {labels: '{alertname="MillraceRetrying"}', value: 1}
          - {labels: '{alertname="MillraceMirrorFailing"}', value: 1}
  - interval: 1m
    promql_expr_test:
      - expr: group by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="MillraceUnwatched"}', value: 1}
