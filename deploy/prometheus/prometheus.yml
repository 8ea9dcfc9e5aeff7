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

  - job_name: ablstream-replicas
    authorization:
      credentials_file: /run/secrets/read_token
    dns_sd_configs: [{names: [replica], type: A, port: 8642}]
