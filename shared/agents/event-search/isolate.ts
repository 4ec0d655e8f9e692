import type { IsolateHalf } from "../../sdk/bridge.ts";

export const create: IsolateHalf = (bridge) => {
  const ask = (method: string) => async (request?: unknown) =>
    (await bridge.call("eventSearch", method, { request: request ?? {} })).value;
  return { search: ask("search"), searchWithPattern: ask("searchWithPattern") };
};
