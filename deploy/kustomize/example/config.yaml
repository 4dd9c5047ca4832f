environment: prod
upstream:
  url: redis://redis:6379
  password_file: /run/secrets/redis/password
log_format: json
caches:
  - match: "ranking:*"
    name: ranking
    ttl: 15m
