- name: greets whoever is named
  process: greeting
  payload: { name: Ada }
  expect:
    result: { message: "Hello, Ada!" }
    events:
      - { label: Greeted, source: greeter, target: Ada }
    logs: [Greeting Ada]

- name: refuses a name that is not text
  process: greeting
  payload: { name: 7 }
  expect:
    error: name must be text
    events: []
