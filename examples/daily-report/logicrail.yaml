# Runs a Spark batch, through Livy, for each report that lands in a bucket.
# It needs the secrets S3_SECRET_KEY and LIVY_PASSWORD.
project: daily-report

agents:
  reports:
    type: files
    url: s3://${env.REPORT_BUCKET:-reports}
    endpoint: ${env.S3_ENDPOINT:-http://127.0.0.1:9000}
    username: ${env.S3_ACCESS_KEY:-minioadmin}
    password: ${secret.S3_SECRET_KEY}
  livy:
    type: http
    url: ${env.LIVY_URL:-http://127.0.0.1:8998}
    username: ${env.LIVY_USER:-livy}
    password: ${secret.LIVY_PASSWORD}
    # With CSRF protection on, Livy refuses a POST without it.
    headers: { x-requested-by: logicrail }

processes:
  submit:
    description: Submits a batch for one version of a report, unless Livy has one
    logic:
      - file: submit.ts
        name: Submit Batch
        agents: [livy]
        variables:
          BUCKET: ${env.REPORT_BUCKET:-reports}
          APPLICATION: ${env.SPARK_APPLICATION:-local:/opt/jobs/daily_report.py}
          FIRST_LOOK: ${env.LIVY_POLL:-30s}
    retry: { attempts: 5, backoff: 1s }
  follow:
    description: Asks Livy until the batch has ended, and records what it made
    logic:
      - file: follow.ts
        name: Follow Batch
        agents: [livy]
    # Each look is an attempt, so the execution holds no worker in between. They last about eight hours.
    retry:
      attempts: 1000
      backoff: ${env.LIVY_POLL:-30s}
      maxBackoff: ${env.LIVY_POLL:-30s}

triggers:
  report:
    type: file
    agent: reports
    match: "dailyreport*"
    every: ${env.REPORT_POLL:-10s}
    processes: [submit]
