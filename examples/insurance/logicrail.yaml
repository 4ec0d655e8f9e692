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

triggers:
  apply:
    type: http
    method: POST
    path: /insurance/applications
    auth: public
    processes: [apply]
