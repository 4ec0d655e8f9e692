- name: records each request as an event from its applicant
  process: apply
  payload:
    - { requestID: R-1, policyCode: HOME, applicantID: A-7 }
    - { requestID: R-2, policyCode: CAR, applicantID: A-9 }
  expect:
    result: { status: ok, result: { recorded: 2 } }
    events:
      - { label: EventPolicyRequest, source: A-7, target: R-1, meta: HOME }
      - { label: EventPolicyRequest, source: A-9, target: R-2, meta: CAR }

- name: records none of a list in which one request is incomplete
  process: apply
  payload:
    - { requestID: R-1, policyCode: HOME, applicantID: A-7 }
    - { requestID: R-2 }
  expect:
    error: Request 2 has no policyCode
    statusCode: 400
    events: []

- name: assigns only the requests that are still open
  process: assign
  payload: { agents: [G-1] }
  agents:
    EventAgent:
      - when: { queries: { $contains: { value: EventPolicyRequest } } }
        reply:
          - { label: EventPolicyRequest, source: A-7, target: R-1, meta: HOME }
          - { label: EventPolicyRequest, source: A-9, target: R-2, meta: CAR }
      - when: { queries: { $contains: { value: EventPolicyAssignment } } }
        reply:
          - { label: EventPolicyAssignment, source: R-1, target: G-2 }
  expect:
    events:
      - { label: EventPolicyAssignment, source: R-2, target: G-1, meta: CAR }
