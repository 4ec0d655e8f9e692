import { createServer } from "node:http2";
import { createEndpointHandler, service } from "@restatedev/restate-sdk";

let finished = 0;

const greeter = service({
  name: "greeter",
  handlers: {
    async greet(_context, { name = "World" }) {
      finished++;
      return { message: `Hello, ${name}!` };
    },
    count: async () => finished,
  },
});

createServer(createEndpointHandler({ services: [greeter] })).listen(Number(process.argv[2]), "127.0.0.1");
