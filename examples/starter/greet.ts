import { EventAgent, LoggingAgent } from "logicrail/sdk";

export async function main({ name = "World" }: { name?: unknown }) {
  if (typeof name !== "string") throw new TypeError("name must be text");

  LoggingAgent.info(`Greeting ${name}`);
  await EventAgent.emit([{ labelName: "Greeted", sourceDID: "greeter", targetDID: name }]);
  return { message: `Hello, ${name}!` };
}
