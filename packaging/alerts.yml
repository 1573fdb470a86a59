# Prometheus rules for what `brood daemon --metrics-file FILE.prom` gives node_exporter.
groups:
  - name: brood
    rules:
      - alert: BroodWritesNoProfiles
        # The file stays when the daemon ends, so this covers that too. Raise it with --interval.
        expr: time() - brood_last_write_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: brood on {{ $labels.instance }} has stopped writing profiles
      - alert: BroodDropsSamples
        expr: >
          sum without (reason) (rate(brood_losses_total{reason=~"ring_full|unwritten"}[15m]))
          > 0.01 * rate(brood_samples_total[15m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: brood on {{ $labels.instance }} drops more than 1% of its samples
      - alert: BroodCannotPush
        expr: brood_push_waiting_profiles > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Profiles on {{ $labels.instance }} wait for a server
      - alert: BroodLosesPushes
        expr: >
          increase(brood_push_refused_requests_total[15m]) > 0
          or increase(brood_push_dropped_profiles_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Profiles from {{ $labels.instance }} were refused, or deleted unsent
      - alert: BroodReloadRefused
        expr: brood_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: brood on {{ $labels.instance }} runs on its old settings, and would not start again
      - alert: BroodAtOverheadLimit
        expr: brood_overhead_shedding == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: brood on {{ $labels.instance }} leaves out native stacks to stay under --max-overhead
