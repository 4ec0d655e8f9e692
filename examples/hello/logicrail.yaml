project: hello

processes:
  greeting:
    description: Greets whoever is named in the request
    logic:
      - file: greet.ts
        name: Greet
    aggregator:
      file: reply.ts
      name: Reply

triggers:
  greeting:
    type: http
    method: POST
    path: /helloworld/greeting
    auth: public
    processes: [greeting]
  # Answers 202 at once. Its Location header says where to get the result.
  greeting-async:
    type: http
    method: POST
    path: /helloworld/greeting-async
    mode: async
    auth: public
    processes: [greeting]
