- name: greets whoever is named
  trigger: greeting
  payload: { name: Ada }
  expect:
    result: { message: "Hello, Ada!" }
    events:
      - { label: EventGreeting, source: HelloWorld, target: Ada }
    logs: [Greeting Ada]

- name: greets the world when there is no body
  trigger: greeting
  expect:
    result: { message: "Hello, World!" }

- name: answers 400 to a body that is not JSON
  trigger: greeting
  payload: "{"
  expect:
    error: { name: SyntaxError }
    statusCode: 400
    result: { error: { $contains: JSON } }
    events: []
