import { ProcessAgent } from "logicrail/sdk";

export async function main({ questions }) {
  const payloads = questions.map((question) => ({ question }));
  return { started: (await ProcessAgent.invokeAll("question", payloads)).length };
}
