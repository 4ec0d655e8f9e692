name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      # The tests install the other programs from conda-forge, with the runner's conda.
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends kcat prometheus
      - run: curl -fsSL -o "$RUNNER_TEMP/OpenLineage.json" https://openlineage.io/spec/2-0-2/OpenLineage.json
      - run: .ci/run
        env:
          OPENLINEAGE_SCHEMA: ${{ runner.temp }}/OpenLineage.json

  compose:
    name: End to end on Compose, with real ClickHouse and Kafka
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, cache: npm }
      - run: infra/compose/write-env.sh
      - run: docker compose up --build --wait --scale worker=2
      - run: npm test -- tests/compose.test.ts
        env:
          TEST_RUNNING_COMPOSE: "1"
      - if: failure()
        run: docker compose logs
