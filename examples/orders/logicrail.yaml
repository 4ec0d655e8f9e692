# Stores the orders of a Kafka topic in PostgreSQL, assigns each to a team, and sends mail when either step fails.
# It needs the table in schema.sql, and the secrets DATABASE_URL and SMTP_URL.
project: orders

agents:
  bus:
    type: kafka
    brokers: ${env.KAFKA_BROKERS:-127.0.0.1:9092}
  store:
    type: database
    url: ${secret.DATABASE_URL}
  mailer:
    type: mail
    url: ${secret.SMTP_URL}

processes:
  accept:
    description: Validates and stores an order
    logic:
      - file: validate.ts
        name: Validate Order
      - file: store.ts
        name: Store Order
        agents: [store]
    aggregator:
      file: answer.ts
      name: Answer
    retry: { attempts: 5, backoff: 500ms }
  assign:
    description: Gives an order to a team
    logic:
      - file: assign.ts
        name: Assign Order
        agents: [store]
    retry: { attempts: 5, backoff: 500ms }
  alert:
    description: Tells the operators of a failure
    logic:
      - file: alert.ts
        name: Send Alert
        agents: [mailer]
        variables:
          FROM: ${env.ALERT_FROM:-logicrail@example.com}
          TO: ${env.ALERT_TO:-operations@example.com}
    retry: { attempts: 10, backoff: 1s }

triggers:
  orders:
    type: kafka
    agent: bus
    topic: orders
    resultTopic: orders.done
    deadLetterTopic: orders.failed
    processes: [accept]
  placed:
    type: event
    label: OrderPlaced
    processes: [assign]
  failed:
    type: failure
    of: [accept, assign]
    processes: [alert]
