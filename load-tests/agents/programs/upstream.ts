// The server that the HTTP agent calls. `/held?count=N` answers nobody until N requests wait.
import { createServer, type ServerResponse } from "node:http";

const held: ServerResponse[] = [];
const answer = (response: ServerResponse): unknown =>
  response.setHeader("content-type", "application/json").end('{"value":1,"name":"Ada Lovelace"}');

createServer((request, response) => {
  const count = /^\/held\?count=(\d+)/.exec(request.url ?? "")?.[1];
  if (!count) answer(response);
  else if (held.push(response) >= Number(count)) held.splice(0).forEach(answer);
}).listen({ port: Number(process.argv[2]), host: "127.0.0.1", backlog: 4096 });
