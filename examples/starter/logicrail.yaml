project: starter

processes:
  greeting:
    description: Greets whoever is named in the request
    logic: [greet.ts]

triggers:
  greeting:
    type: http
    path: /starter/greeting
    # Without this line, a caller needs an API key.
    auth: public
    processes: [greeting]
