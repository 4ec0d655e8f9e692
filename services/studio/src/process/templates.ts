const TEMPLATES = {
  logic: `import { type GenericContext, LoggingAgent, SessionStorageAgent } from "logicrail/sdk";

export async function run(ctx: GenericContext) {
  const payload = await ctx.payload();
  const body = "http" in payload ? new TextDecoder().decode(payload.http.request.data) : "";

  LoggingAgent.info(\`Received \${body.length} characters\`);
  await SessionStorageAgent.putJson("result", { received: body });
}
`,
  aggregator: `import { type AggregatorContext, type RailwayError, ResultAgent, SessionStorageAgent } from "logicrail/sdk";

export async function run() {
  ResultAgent.finalize(await SessionStorageAgent.get("result"));
}

export async function handleError(_ctx: AggregatorContext, error: RailwayError) {
  ResultAgent.finalize({ error: error.message }).httpStatusCode(500);
}
`,
};

export type Role = keyof typeof TEMPLATES;

const slugOf = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")
    .slice(0, 50)
    .replace(/^-|-$/g, "") || "logic";

/** The path and first text of a new logic, in its data process's folder. */
export function newLogic(
  taken: Map<string, unknown>,
  process: string,
  name: string,
  role: Role,
): [path: string, text: string] {
  const stem = `${slugOf(process)}/${slugOf(name)}`;
  let path = `${stem}.ts`;
  for (let number = 2; taken.has(path); number++) path = `${stem}-${number}.ts`;
  return [path, TEMPLATES[role]];
}
