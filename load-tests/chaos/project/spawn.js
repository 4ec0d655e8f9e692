import { ProcessAgent } from "logicrail/sdk";

export async function main({ item }) {
  await ProcessAgent.invokeAll("child", [{ item }], { delay: item % 2 ? "100ms" : 0 });
  return { item };
}
