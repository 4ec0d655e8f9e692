- name: takes an order that another execution stored as a repeat
  trigger: orders
  key: o-1
  payload: { id: o-1, customer: ada, cents: 1250 }
  agents:
    store:
      when: { params: [o-1, ada, 1250, $any] }
      reply: [{ execution: another }]
  expect:
    result: { id: o-1, status: repeated }
    events: []

- name: stores nothing of a message that is no order
  trigger: orders
  payload: { id: o-2, customer: ada, cents: -1 }
  expect: { error: cents must be a whole number above 0, calls: [] }

- name: assigns a placed order to its team
  trigger: placed
  payload: { sourceDigitalIdentity: ada, targetDigitalIdentity: o-1 }
  agents:
    store: { reply: [{ team: retail }] }
  expect:
    result: { id: o-1, team: retail }
    events: [{ label: OrderAssigned, source: o-1, target: retail }]

- name: mails the operators about a failure
  trigger: failed
  payload: { executionId: e-1, process: accept, error: { name: Error, message: The database is away } }
  expect:
    calls:
      - { agent: mailer, subject: orders/accept failed, text: { $contains: The database is away } }
