# Logicrail as separate services, with its stores and monitoring:
#   infra/compose/write-env.sh && docker compose up --build --wait --scale worker=3
name: logicrail

x-settings: &settings
  LOGICRAIL_REDIS_URL: redis://:${VALKEY_PASSWORD:?run infra/compose/write-env.sh first}@valkey:6379
  LOGICRAIL_HISTORY_URL: http://history:7401
  LOGICRAIL_SECRET_KEYS: ${LOGICRAIL_SECRET_KEYS:?run infra/compose/write-env.sh first}
  LOGICRAIL_DENY_ADDRESSES: valkey,clickhouse,history,control,prometheus,grafana

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 60s

x-service: &service
  build: { context: ., dockerfile: infra/Dockerfile }
  environment: *settings
  depends_on:
    valkey: { condition: service_healthy }
  healthcheck:
    <<: *checks
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7401/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
  restart: unless-stopped
  # Longer than LOGICRAIL_GRACE, which is 25 s.
  stop_grace_period: 35s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    ports: ["127.0.0.1:7400:7400"]

  worker:
    <<: *service
    command: [serve, worker]

  triggers:
    <<: *service
    command: [serve, triggers]

  control:
    <<: *service
    command: [serve, control]
    ports: ["127.0.0.1:7401:7401"]
    environment:
      <<: *settings
      LOGICRAIL_GATEWAY_URL: http://127.0.0.1:7400
      LOGICRAIL_TOKEN: ${LOGICRAIL_TOKEN:?run infra/compose/write-env.sh first}

  history:
    <<: *service
    command: [serve, history]
    environment:
      <<: *settings
      LOGICRAIL_CLICKHOUSE_URL: http://logicrail:${CLICKHOUSE_PASSWORD:?run infra/compose/write-env.sh first}@clickhouse:8123/logicrail
    depends_on:
      valkey: { condition: service_healthy }
      clickhouse: { condition: service_healthy }

  valkey:
    image: valkey/valkey:9.1.2-alpine
    command:
      - valkey-server
      - --requirepass
      - ${VALKEY_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      - --client-output-buffer-limit
      - pubsub 1gb 0 0
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD}
    volumes: ["valkey:/data"]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.8.36.3
    environment:
      CLICKHOUSE_DB: logicrail
      CLICKHOUSE_USER: logicrail
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD}
      CLICKHOUSE_READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?run infra/compose/write-env.sh first}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./infra/compose/clickhouse-reader.xml:/etc/clickhouse-server/users.d/reader.xml:ro
    ulimits:
      nofile: 262144
    healthcheck:
      <<: *checks
      # By name: the server that the image runs while it creates the database listens only on loopback.
      test: [CMD, wget, -qO-, "http://clickhouse:8123/ping"]
    restart: unless-stopped

  # For projects' Kafka agents, as `brokers: ["kafka:9092"]`. Logicrail itself does not need it.
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_NUM_PARTITIONS: "4"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      timeout: 20s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.11.3
    volumes:
      - prometheus:/prometheus
      - ./infra/prometheus:/etc/prometheus:ro
    healthcheck:
      <<: *checks
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.1
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run infra/compose/write-env.sh first}
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.21.3
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      CLICKHOUSE_READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD}
    volumes:
      - grafana:/var/lib/grafana
      - ./infra/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./infra/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus, clickhouse]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]
    restart: unless-stopped

volumes:
  valkey:
  clickhouse:
  kafka:
  prometheus:
  grafana:
