# Loads a CSV of customers from SFTP into PostgreSQL, tells a CRM, and mails a summary.
# It needs the table in schema.sql, and the secrets SSH_KEY, DB_URL, CRM_TOKEN and SMTP_URL.
project: customer-sync

agents:
  drops:
    type: files
    url: ${env.SFTP_URL:-sftp://sync@127.0.0.1/upload}
    privateKey: ${secret.SSH_KEY}
    # See the server's with: ssh-keyscan HOST | ssh-keygen -lf -
    hostKey: ${env.SFTP_HOST_KEY:-unset}
  store:
    type: database
    url: ${secret.DB_URL}
  crm:
    type: http
    url: ${env.CRM_URL:-http://127.0.0.1:8080/api}
    headers: { authorization: "Bearer ${secret.CRM_TOKEN}" }
    rateLimit: 10/s
  mailer:
    type: mail
    url: ${secret.SMTP_URL}

processes:
  sync:
    description: Upserts all of a file's customers or none, and reports what changed
    logic:
      - file: load.ts
        name: Load Customers
        agents: [drops, store]
      - file: notify.ts
        name: Notify CRM
        agents: [crm]
      - file: report.ts
        name: Mail Summary
        agents: [mailer]
        variables:
          FROM: ${env.SUMMARY_FROM:-sync@example.com}
          TO: ${env.SUMMARY_TO:-data@example.com}
    timeout: 15m
    retry: { attempts: 3, backoff: 10s }
    concurrency: 1

triggers:
  nightly:
    type: schedule
    cron: "30 2 * * *"
    payload: { path: customers.csv }
    processes: [sync]
