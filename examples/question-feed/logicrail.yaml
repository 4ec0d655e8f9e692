# Announces new Stack Overflow questions in a chat, and keeps each in CouchDB.
# It needs the secrets COUCHDB_PASSWORD and CHAT_WEBHOOK (the webhook's whole URL).
project: question-feed

agents:
  stack:
    type: http
    url: ${env.STACK_URL:-https://api.stackexchange.com/2.3}
    rateLimit: 10/s
  couch:
    type: http
    url: ${env.COUCHDB_URL:-http://127.0.0.1:5984/questions}
    username: ${env.COUCHDB_USER:-admin}
    password: ${secret.COUCHDB_PASSWORD}
  chat:
    type: http
    url: ${secret.CHAT_WEBHOOK}

processes:
  collect:
    description: Starts a child for each question that was active in the last day
    logic:
      - file: collector.js
        name: Collector
        agents: [stack]
        variables: { SITE: stackoverflow }
      - file: invoker.js
        name: Invoker
    retry: { attempts: 3, backoff: 1s }
  question:
    description: Stores one question, and announces it if nobody has
    logic:
      - file: storer.js
        name: Storer
        agents: [couch]
      - file: notifier.js
        name: Notifier
        agents: [couch, chat]
    retry: { attempts: 5, backoff: 1s }
    # Two children for the same question never run together, so only one can announce it.
    concurrency: 1

triggers:
  feed:
    type: schedule
    every: 5m
    payload: { tags: [couchdb, openwhisk] }
    processes: [collect]
