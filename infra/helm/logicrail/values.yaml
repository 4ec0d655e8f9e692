image:
  # Required: where you pushed the image that infra/Dockerfile builds.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: the name of a Secret with the keys LOGICRAIL_REDIS_URL, LOGICRAIL_CLICKHOUSE_URL, LOGICRAIL_TOKEN and
# LOGICRAIL_SECRET_KEYS. Each service is given only those that it needs.
secretName: ""

# Further settings for every service, such as `LOGICRAIL_RETENTION: 90d`.
settings: {}

# Hosts and ranges that logic's agents may not reach, besides this release's own services.
denyAddresses: []

# How long a stopping service waits for work in flight.
graceSeconds: 25

services:
  gateway:
    replicas: 2
    resources:
      requests: { cpu: 500m, memory: 256Mi }
      limits: { memory: 1Gi }
  worker:
    replicas: 2
    resources:
      requests: { cpu: "1", memory: 512Mi }
      limits: { memory: 2Gi }
  triggers:
    replicas: 2
    resources:
      requests: { cpu: 100m, memory: 192Mi }
      limits: { memory: 1Gi }
  control:
    replicas: 2
    resources:
      requests: { cpu: 100m, memory: 192Mi }
      limits: { memory: 1Gi }
  history:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 1Gi }

# Scales workers on the backlog. Needs KEDA, and a Prometheus that scrapes this release.
autoscaling:
  enabled: false
  prometheusUrl: ""
  maxReplicas: 20
  # Unfinished executions for each worker.
  backlogPerWorker: 1000

# For the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}

# For every pod, such as a certificate authority with `settings.NODE_EXTRA_CA_CERTS`.
volumes: []
volumeMounts: []
nodeSelector: {}
tolerations: []
