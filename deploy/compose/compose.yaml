# Respite, Redis, Prometheus and Grafana on one machine:
#   REDIS_PASSWORD=choose-one docker compose -f deploy/compose/compose.yaml up --build
name: respite
services:
  redis:
    image: redis:7
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?choose a password for Redis}"]
  respite:
    build: ../..
    environment: {RESPITE_CONFIG: /etc/respite/config.yaml}
    volumes: ["./respite:/etc/respite:ro"]
    secrets: [redis]
    ports: ["127.0.0.1:6380:6380"]
    cap_drop: [ALL]
  prometheus:
    image: prom/prometheus:v2.53.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]
  grafana:
    image: grafana/grafana:11.1.0
    environment: {GF_AUTH_ANONYMOUS_ENABLED: "true"}
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/respite.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/respite.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
secrets:
  redis: {environment: REDIS_PASSWORD}
