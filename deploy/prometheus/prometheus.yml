global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: ablstream
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: ["ablstream:8642"]
