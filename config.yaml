# Respite's settings. Only `environment` is required; docs/settings.md describes them all.
# `respite check --config config.yaml` validates this file and prints every value in effect.

environment: dev  # Keys are stored as dev:KEY.

listen: 127.0.0.1:6380  # Point the app here.
admin: 127.0.0.1:9379  # /metrics, /healthz and /readyz

upstream:
  url: redis://127.0.0.1:6379
  # password_file: /run/secrets/redis

# What follows is reloaded when this file changes.

log_level: info
wait: 500ms  # The longest that a read is held while another client recomputes its key.

# Keys that only get the prefix: no KEEPTTL, and never held.
# untouched: ["session:*"]

# Keys that the app can recompute. `respite status` suggests entries.
# caches:
#   - match: "ranking:*"
#     ttl: 15m
#     jitter: 10%
#     refresh_before: 30s
