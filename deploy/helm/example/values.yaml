respite:
  image: registry.example.com/respite:0.1.0
  settings:
    environment: prod
    upstream:
      url: redis://redis:6379
      password_file: /run/secrets/redis/password
    caches:
      - match: "ranking:*"
        name: ranking
        ttl: 15m
