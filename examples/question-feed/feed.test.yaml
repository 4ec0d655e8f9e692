- name: starts one child for a question that has both tags
  trigger: feed
  agents:
    stack:
      - { when: { query: { tagged: couchdb, page: 1 } }, reply: { items: [{ question_id: 1 }], has_more: true } }
      - { when: { query: { tagged: couchdb, page: 2 } }, reply: { items: [{ question_id: 2 }], has_more: false } }
      - { when: { query: { tagged: openwhisk } }, reply: { items: [{ question_id: 2 }], has_more: false } }
  expect:
    result: { started: 2 }

- name: stores and announces a new question
  process: question
  payload:
    question: &question { question_id: 1, title: Why?, link: "https://example.com/q/1" }
  agents:
    couch:
      - { when: { method: GET }, status: 404 }
      - { when: { method: PUT }, status: 201, reply: { rev: 1-a } }
    chat: { reply: ok }
  expect:
    result: { id: "1", announced: true }
    calls: { $contains: { agent: chat, body: { text: "<https://example.com/q/1|Why?>" } } }
    events: [{ label: QuestionAnnounced, source: question 1, target: chat }]

- name: does not post again after an attempt that was cut off
  process: question
  payload: { question: *question }
  localStorage: { posted 1: true }
  agents:
    couch:
      - { when: { method: GET }, reply: { _id: "1", announced: false, question: *question } }
      - { when: { method: PUT }, status: 201, reply: { rev: 2-b } }
  expect:
    calls:
      - { agent: couch, method: GET }
      - { agent: couch, method: PUT, body: { $contains: { announced: true } } }
