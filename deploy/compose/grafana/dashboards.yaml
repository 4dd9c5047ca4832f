apiVersion: 1
providers:
  - name: Respite
    type: file
    options: {path: /etc/grafana/dashboards}
