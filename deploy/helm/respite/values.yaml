# A chart that depends on this one sets these under `respite`.
image: respite:0.1.0
# The Secret to mount at /run/secrets/redis.
secretName: redis
resources:
  requests: {cpu: 100m, memory: 32Mi}
  # Above the worst case that `respite check` prints for the default limits.
  limits: {memory: 1100Mi}
# Respite's config.yaml. `environment` and `upstream.url` are required.
settings:
  log_format: json
  upstream: {}
