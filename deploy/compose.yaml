# The daemon, replicas, Kafka, Prometheus and Grafana, on this machine's loopback. See docs/deploy.md.
name: ablstream

services:
  ablstream:
    build: &build {context: .., dockerfile: deploy/Dockerfile}
    environment:
      ABLSTREAM_SOURCE: kafka://kafka:19092/utterances
      ABLSTREAM_PUBLISH_TO: kafka://kafka:19092/grammar
      ABLSTREAM_READ_TOKEN: ${ABLSTREAM_READ_TOKEN:?}
      ABLSTREAM_FEED_TOKEN: ${ABLSTREAM_FEED_TOKEN:?}
      ABLSTREAM_EDIT_TOKEN: ${ABLSTREAM_EDIT_TOKEN:?}
    ports: ["127.0.0.1:8642:8642"]
    volumes: ["state:/var/lib/ablstream"]
    mem_limit: 3584m
    cap_drop: [ALL]
    stop_grace_period: 60s
    restart: unless-stopped
    depends_on:
      topic: {condition: service_completed_successfully}

  replica:
    build: *build
    command: [serve, --snapshot, "kafka://kafka:19092/grammar"]
    environment:
      ABLSTREAM_READ_TOKEN: ${ABLSTREAM_READ_TOKEN:?}
    deploy: {replicas: 2}
    mem_limit: 1g
    cap_drop: [ALL]
    restart: unless-stopped

  balancer:
    image: haproxy:3.2
    ports: ["127.0.0.1:8643:8642"]
    volumes: ["./haproxy:/usr/local/etc/haproxy:ro"]
    cap_drop: [ALL]
    restart: unless-stopped

  kafka:
    image: &kafka apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      start_period: 60s

  topic:
    image: *kafka
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic utterances --partitions 4
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [read_token]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ablstream.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/ablstream.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/ablstream.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/ablstream.json:ro
    restart: unless-stopped

secrets:
  read_token: {environment: ABLSTREAM_READ_TOKEN}

volumes:
  state:
  kafka:
  prometheus:
