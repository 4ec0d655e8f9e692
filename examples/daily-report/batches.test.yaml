- name: submits a batch for a new report, and follows it later
  trigger: report
  payload: &report { path: dailyreport-1.csv, version: v1 }
  agents:
    livy:
      - { when: { method: GET, path: /batches }, reply: { sessions: [] } }
      - { when: { method: POST, path: /batches }, status: 201, reply: { id: 4 } }
  expect:
    result: { batch: 4 }
    calls:
      - { method: GET }
      - { method: POST, body: { $contains: { name: dailyreport-1.csv v1 } } }
      - { agent: ProcessAgent, process: follow, payload: { $contains: { id: 4 } } }

- name: submits nothing if Livy has the batch already
  trigger: report
  payload: *report
  agents:
    livy: { when: { method: GET }, reply: { sessions: [{ id: 9, name: dailyreport-1.csv v1 }] } }
  expect:
    result: { batch: 9 }

- name: records what a finished batch made
  process: follow
  payload: &batch { id: 4, input: "s3://reports/a.csv", output: "s3://reports/summaries/a.csv" }
  agents:
    livy: { when: { path: /batches/4 }, reply: { state: success, appId: app-1 } }
  expect:
    events:
      - { label: ReportSummarised, source: "s3://reports/a.csv", target: "s3://reports/summaries/a.csv", meta: app-1 }

- name: fails its attempt while the batch runs
  process: follow
  payload: *batch
  agents:
    livy: { reply: { state: running } }
  expect: { error: Batch 4 is running, events: [] }
