environment: dev
# Beyond loopback, so that other containers reach it. Clients must give Redis's password.
listen: 0.0.0.0:6380
admin: 0.0.0.0:9379
upstream:
  url: redis://redis:6379
  password_file: /run/secrets/redis
