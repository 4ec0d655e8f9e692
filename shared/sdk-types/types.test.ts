import { afterAll, expect, test } from "vitest";
import { typeCheck } from "../../cli/develop/type-check.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { openTestSandbox } from "../../tests/support/sandbox.ts";

const sandbox = openTestSandbox();
afterAll(() => sandbox.close());

/** Gives, for the type of each agent, client and context, the members that it has in the sandbox. */
const SURVEY = `
import * as sdk from "logicrail/sdk";
export async function run(ctx) {
  const agents = Object.keys(sdk).filter((name) => /Agent$|^LogicVariable$/.test(name));
  const members = { "typeof sdk": [...agents, "Mail"] };
  for (const name of agents) {
    members["typeof " + name] = Object.keys(sdk[name]);
    if (sdk[name].acquire) members["Awaited<ReturnType<typeof " + name + ".acquire>>"] = Object.keys(await sdk[name].acquire("a"));
  }
  members["sdk.Mail.Mail"] = Object.getOwnPropertyNames(Mail.Mail.prototype).slice(1);
  members["sdk.GenericContext"] = Object.keys(ctx);
  members["sdk.GenericContext['agents']"] = Object.keys(ctx.agents);
  members["sdk.Task"] = Object.keys(ctx.task);
  members["sdk.HttpPayload"] = Object.keys(ctx.payload.http);
  await SessionStorageAgent.putJson("members", members);
}`;
const REPLY = 'export const run = async () => ResultAgent.finalize(await SessionStorageAgent.get("members"));';

test("the types have exactly the members that logic finds in the sandbox", async () => {
  const { data } = await sandbox.run(await sandbox.define([SURVEY], { aggregator: REPLY, agents: { a: "a" } }));
  expect(data["typeof sdk"]).toContain("HttpAgent");
  const lines = Object.entries(data).map(
    ([type, names]) => `({ ${names.map((name) => `${name}: 0`)} }) satisfies Record<keyof (${type}), 0>;`,
  );
  const folder = tempFolder({ "all.ts": ['import type * as sdk from "logicrail/sdk";', ...lines].join("\n") });
  expect(await typeCheck(folder, ["all.ts"])).toEqual([]);
});
