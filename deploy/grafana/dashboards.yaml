apiVersion: 1
providers:
  - {name: ablstream, type: file, options: {path: /etc/grafana/dashboards}}
