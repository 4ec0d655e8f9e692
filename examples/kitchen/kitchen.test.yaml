- name: records each dish that a cook prepares
  process: staff
  payload: { name: Ada, dishes: [Risotto, Salad] }
  expect:
    events:
      - { label: Prepares, source: "cook:Ada", target: "dish:Risotto" }
      - { label: Prepares, source: "cook:Ada", target: "dish:Salad" }

- name: answers an order with the cooks of each dish
  process: order
  payload: { order: 1, dishes: [Risotto, Tiramisu] }
  agents:
    EventAgent:
      - when: { queries: { $contains: { value: "dish:Risotto" } } }
        reply: { aggregation: { buckets: [{ key: { source_digital_identity: "cook:Ada" }, docCount: 1 }] } }
      - when: { queries: { $contains: { value: "dish:Tiramisu" } } }
        reply: []
  expect:
    result:
      order: 1
      dishes:
        - { dish: Risotto, cooks: [Ada] }
        - { dish: Tiramisu, cooks: [] }
    events:
      - { label: Orders, source: "order:1", target: "dish:Risotto" }
      - { label: Orders, source: "order:1", target: "dish:Tiramisu" }

- name: refuses an order without dishes
  process: order
  payload: { order: 1 }
  expect: { error: Expected, events: [] }
