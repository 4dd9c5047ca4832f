# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: An outage alerts once for the fleet, and a blip does not
    interval: 1m
    input_series:
      - series: 'respite_upstream_up{job="shop", instance="a"}'
        values: 1 0 1 0 0
      - series: 'respite_upstream_up{job="shop", instance="b"}'
        values: 1 0 1 0 0
      - series: 'respite_upstream_up{job="shop", instance="c"}'
        values: 1x4
    alert_rule_test:
      - {alertname: RespiteUpstreamDown, eval_time: 1m, exp_alerts: []}
      - alertname: RespiteUpstreamDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: 2 sidecars of shop cannot reach Redis
              description: Their logs give the cause.

  - name: Failed refreshes count as a share, and only in caches
    interval: 1m
    input_series:
      - series: 'respite_refreshes_total{job="shop", cache="ranking", result="failed"}'
        values: 0+1x20
      - series: 'respite_refreshes_total{job="shop", cache="ranking", result="filled"}'
        values: 0+3x20
      - series: 'respite_refreshes_total{job="shop", cache="venue", result="failed"}'
        values: 0+1x20
      - series: 'respite_refreshes_total{job="shop", cache="venue", result="filled"}'
        values: 0+99x20
      - series: 'respite_refreshes_total{job="shop", cache="default", result="failed"}'
        values: 0+9x20
    alert_rule_test:
      - {alertname: RespiteRefreshesFailing, eval_time: 5m, exp_alerts: []}
      - alertname: RespiteRefreshesFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: shop, cache: ranking, severity: warning}
            exp_annotations:
              summary: 25% of the misses in ranking are never filled
              description: The app's recompute fails, or takes longer than the cache's `lease`.

  - name: Hold timeouts must go on, in a cache
    interval: 1m
    input_series:
      - series: 'respite_hold_timeouts_total{job="shop", cache="ranking"}'
        values: 0+1x20
      - series: 'respite_hold_timeouts_total{job="shop", cache="venue"}'
        values: 0 50x20
      - series: 'respite_hold_timeouts_total{job="shop", cache="default"}'
        values: 0+1x20
    alert_rule_test:
      - {alertname: RespiteHoldsTimingOut, eval_time: 5m, exp_alerts: []}
      - alertname: RespiteHoldsTimingOut
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: shop, cache: ranking, severity: warning}
            exp_annotations:
              summary: Reads of ranking keep waiting in vain, and then recompute
              description: The recompute takes longer than the cache's `wait`. `respite status` suggests a value.

  - name: A probe is missing
    interval: 1m
    input_series:
      - series: 'respite_probe_state{job="shop", probe="potd", state="missing"}'
        values: 1x10
      - series: 'respite_probe_state{job="shop", probe="top", state="missing"}'
        values: 0x10
      - series: 'respite_probe_state{job="shop", probe="top", state="ok"}'
        values: 1x10
    alert_rule_test:
      - {alertname: RespiteProbeMissing, eval_time: 2m, exp_alerts: []}
      - alertname: RespiteProbeMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: shop, probe: potd, severity: critical}
            exp_annotations:
              summary: The key potd is missing
              description: Check the job that seeds it.

  - name: A probe has no expiry
    interval: 1m
    input_series:
      - series: 'respite_probe_state{job="shop", probe="potd", state="no_expiry"}'
        values: 1x10
      - series: 'respite_probe_state{job="shop", probe="top", state="no_expiry"}'
        values: 0x10
      - series: 'respite_probe_state{job="shop", probe="top", state="missing"}'
        values: 1x10
    alert_rule_test:
      - {alertname: RespiteProbeNeverExpires, eval_time: 2m, exp_alerts: []}
      - alertname: RespiteProbeNeverExpires
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: shop, probe: potd, severity: warning}
            exp_annotations:
              summary: The key potd has no expiry
              description: It will be served for ever. `respite seed --replace --ttl` gives it one.

  - name: One write without a TTL is enough, in a cache
    interval: 1m
    input_series:
      - series: 'respite_writes_without_ttl_total{job="shop", cache="ranking"}'
        values: 0x4 1x5
      - series: 'respite_writes_without_ttl_total{job="shop", cache="default"}'
        values: 0+9x10
    alert_rule_test:
      - {alertname: RespiteWritesWithoutTTL, eval_time: 3m, exp_alerts: []}
      - alertname: RespiteWritesWithoutTTL
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: shop, cache: ranking, severity: warning}
            exp_annotations:
              summary: Keys in ranking are written without a TTL
              description: They never expire. Give the cache a `ttl`.

  - name: A limit is nearly reached, and a full local store is not one
    interval: 1m
    input_series:
      - series: 'respite_limit_used{job="shop", limit="clients"}'
        values: 90x10
      - series: 'respite_limit_capacity{job="shop", limit="clients"}'
        values: 100x10
      - series: 'respite_limit_used{job="shop", limit="dedicated"}'
        values: 50x10
      - series: 'respite_limit_capacity{job="shop", limit="dedicated"}'
        values: 100x10
      - series: 'respite_limit_used{job="shop", limit="local"}'
        values: 100x10
      - series: 'respite_limit_capacity{job="shop", limit="local"}'
        values: 100x10
    alert_rule_test:
      - {alertname: RespiteLimitNearlyReached, eval_time: 2m, exp_alerts: []}
      - alertname: RespiteLimitNearlyReached
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: shop, limit: clients, severity: warning}
            exp_annotations:
              summary: 90% of limits.clients is in use
              description: At the limit, clients get errors. Look for a leak in the app, or raise the limit.

  - name: A reload failed
    interval: 1m
    input_series:
      - series: 'respite_config_last_reload_successful{job="shop", instance="a"}'
        values: 1 1 0 0
      - series: 'respite_config_last_reload_successful{job="shop", instance="b"}'
        values: 1 1 0 0
    alert_rule_test:
      - {alertname: RespiteReloadFailed, eval_time: 1m, exp_alerts: []}
      - alertname: RespiteReloadFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations:
              summary: 2 sidecars of shop rejected their new settings
              description: They run on the old ones, but no new pod will start. `respite check` gives the cause.

  - name: Settings differ within a job, for longer than a rollout
    interval: 1m
    input_series:
      - series: 'respite_config_hash{job="shop", instance="a"}'
        values: 1x40
      - series: 'respite_config_hash{job="shop", instance="b"}'
        values: 2x40
      - series: 'respite_config_hash{job="worker", instance="c"}'
        values: 3x40
    alert_rule_test:
      - {alertname: RespiteSettingsDiffer, eval_time: 20m, exp_alerts: []}
      - alertname: RespiteSettingsDiffer
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations:
              summary: The sidecars of shop run with different settings
              description: A rollout is stuck, or a setting that needs a restart has reached only the newer pods.
