- name: upserts the file in one transaction, tells the CRM and mails a summary
  trigger: nightly
  agents:
    drops: { when: { path: customers.csv }, reply: { $file: customers.csv } }
    store: { when: { call: execute }, reply: 2 }
    crm: { status: 201 }
  expect:
    result: { path: customers.csv, rows: 3, changed: 2 }
    calls:
      - { call: beginTransaction }
      - { call: stream }
      - { call: execute, params: [[C-1, C-2, C-3], ["Müller, Jürgen", The "Blue" Shop, Zoë], $any] }
      - { call: commitTransaction }
      - { agent: crm, method: POST, path: /imports }
      - { agent: mailer, subject: "Customer sync: 2 new or changed" }

- name: commits nothing of a file with a row that does not fit
  trigger: nightly
  agents:
    drops:
      reply: |
        id,name,email
        C-1,Ada,ada@example.com
        C-2,Grace
  expect:
    error: This row does not fit the header
    calls: [{ call: beginTransaction }, { call: stream }]
