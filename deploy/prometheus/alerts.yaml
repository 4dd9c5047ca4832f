# Each alert is about one job, which is one workload's sidecars, so a fleet raises it once.
groups:
  - name: respite
    rules:
      - alert: RespiteUpstreamDown
        expr: count by (namespace, job) (respite_upstream_up == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} sidecars of {{ $labels.job }} cannot reach Redis"
          description: Their logs give the cause.

      # Without a `caches` entry a miss need not be followed by a write, so `default` is left out.
      - alert: RespiteRefreshesFailing
        expr: |
          sum by (namespace, job, cache) (rate(respite_refreshes_total{cache!="default", result="failed"}[5m]))
            / sum by (namespace, job, cache) (rate(respite_refreshes_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the misses in {{ $labels.cache }} are never filled"
          description: The app's recompute fails, or takes longer than the cache's `lease`.

      # In `default`, a hold that times out is how Respite learns to leave a key shape alone.
      - alert: RespiteHoldsTimingOut
        expr: sum by (namespace, job, cache) (rate(respite_hold_timeouts_total{cache!="default"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Reads of {{ $labels.cache }} keep waiting in vain, and then recompute"
          description: The recompute takes longer than the cache's `wait`. `respite status` suggests a value.

      - alert: RespiteProbeMissing
        expr: max by (namespace, job, probe) (respite_probe_state{state="missing"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The key {{ $labels.probe }} is missing"
          description: Check the job that seeds it.

      - alert: RespiteProbeNeverExpires
        expr: max by (namespace, job, probe) (respite_probe_state{state="no_expiry"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The key {{ $labels.probe }} has no expiry"
          description: It will be served for ever. `respite seed --replace --ttl` gives it one.

      # In `default`, permanent keys are normal.
      - alert: RespiteWritesWithoutTTL
        expr: sum by (namespace, job, cache) (rate(respite_writes_without_ttl_total{cache!="default"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Keys in {{ $labels.cache }} are written without a TTL"
          description: They never expire. Give the cache a `ttl`.

      # The local store evicts, so it is meant to be full.
      - alert: RespiteLimitNearlyReached
        expr: max by (namespace, job, limit) (respite_limit_used{limit!="local"} / respite_limit_capacity) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of limits.{{ $labels.limit }} is in use"
          description: At the limit, clients get errors. Look for a leak in the app, or raise the limit.

      - alert: RespiteReloadFailed
        expr: count by (namespace, job) (respite_config_last_reload_successful == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} sidecars of {{ $labels.job }} rejected their new settings"
          description: They run on the old ones, but no new pod will start. `respite check` gives the cause.

      - alert: RespiteSettingsDiffer
        expr: max by (namespace, job) (respite_config_hash) != min by (namespace, job) (respite_config_hash)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The sidecars of {{ $labels.job }} run with different settings"
          description: A rollout is stuck, or a setting that needs a restart has reached only the newer pods.
