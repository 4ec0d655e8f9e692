project: insurance

# Any project may use these by name.
library:
  Payload JSON Parser: lib/parse.ts
  Result Aggregator: lib/aggregate.ts

processes:
  apply:
    scenario: Applications
    description: Records who asked for which policy
    logic:
      - use: Payload JSON Parser
      - file: record-requests.ts
        name: Policy Application
    aggregator:
      use: Result Aggregator

  assign:
    scenario: Applications
    description: Shares the open requests out among the agents on duty
    logic:
      - use: Payload JSON Parser
      - file: assign-requests.ts
        name: Policy Assignment
    aggregator:
      use: Result Aggregator
    concurrency: 1 # Two at once could both find a request open.

triggers:
  apply:
    type: http
    method: POST
    path: /insurance/applications
    auth: public
    processes: [apply]
  assign:
    type: http
    method: POST
    path: /insurance/assignments
    auth: public
    processes: [assign]
