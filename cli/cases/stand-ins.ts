// For each kind of agent: how a call reads in a case, and how a mock's `reply` goes back to the isolate.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { asMessages, collect } from "../../shared/agents/bytes.ts";
import { failure } from "../../shared/agents/error.ts";
import { patternRequest, searchRequest } from "../../shared/agents/event-search/requests.ts";
import { type Call, type Method, method, NO_VALUE, type Reply, replyWith } from "../../shared/agents/host-half.ts";
import type { Head } from "../../shared/agents/http/isolate.ts";
import { urlUnder } from "../../shared/agents/http/url-scope.ts";
import { sendArgs } from "../../shared/agents/kafka/host.ts";
import { mail } from "../../shared/agents/mail/host.ts";
import type { AgentConfig } from "../../shared/model/agents.ts";
import { inLowerCase } from "./payload.ts";
import type { Mock } from "./schema.ts";
import { contentTypeOf, fromBytes, fromJson, isRecord, mapValues, textOrBytes, toBytes, toJson } from "./values.ts";

/**
 * Notes a call and gives its mock. Without one, a call that has a `fallback` gets that as its reply, and any other fails
 * the case.
 */
export type Ask = (call: { call: string; [key: string]: unknown }, fallback?: unknown) => Mock;

type Methods = Record<string, Method>;

const loosely = <Args>(run: (args: Args, call: Call) => Promise<Reply>): Method => run as Method;

const sentBy = async ({ upload, bytes }: Call): Promise<Uint8Array | undefined> =>
  upload ? collect(upload, Number.POSITIVE_INFINITY) : bytes;

async function* once<Item>(item: Item): AsyncIterable<Item> {
  yield item;
}

/** Gives the parts of a call's bytes, which follow each other. */
function partsOf({ bytes = new Uint8Array(0) }: Call): (size: number) => Uint8Array {
  let end = 0;
  return (size) => {
    end += size;
    return bytes.subarray(end - size, end);
  };
}

function http(ask: Ask, config: AgentConfig): Methods {
  // An agent whose whole URL is a secret has none here.
  const base = URL.parse("url" in config ? config.url : "") ?? new URL("https://agent.invalid");
  return {
    fetch: loosely(async (args: { url: string; method: string; headers: [string, string][]; text?: string }, call) => {
      const url = urlUnder(base, args.url);
      if (!url) throw failure("OUTSIDE_AGENT", `${JSON.stringify(args.url)} is not under the agent's URL`);
      const sent = args.text === undefined ? await sentBy(call) : Buffer.from(args.text);
      const {
        reply,
        status = 200,
        headers,
      } = ask({
        call: "fetch",
        method: args.method.toUpperCase(),
        path: url.pathname.slice(base.pathname.replace(/\/$/, "").length) || "/",
        query: Object.fromEntries(url.searchParams),
        headers: Object.fromEntries(args.headers),
        body: sent && fromBytes(sent),
      });
      const list = Object.entries({ "content-type": contentTypeOf(reply), ...inLowerCase(headers) });
      const head: Head = {
        status,
        statusText: process.getBuiltinModule("node:http").STATUS_CODES[status] ?? "",
        headers: JSON.stringify(list),
        url: url.href,
        redirected: false,
        isWhole: true,
      };
      return { ...replyWith(head), bytes: toBytes(reply) };
    }),
  };
}

function database(ask: Ask): Methods {
  function paramOf(param: unknown, bytes: Uint8Array | undefined): unknown {
    if (Array.isArray(param)) return param.map((each) => paramOf(each, bytes));
    if (!isRecord(param)) return param;
    const { date, integer, start, end } = param as { date?: number; integer?: string; start?: number; end?: number };
    if (date !== undefined) return new Date(date).toISOString();
    return integer === undefined ? Buffer.from(bytes?.subarray(start, end) ?? []) : fromJson(integer);
  }
  const statement = (name: string, answer: (reply: unknown) => Reply): Method =>
    loosely(async ({ sql, params }: { sql: string; params: unknown[] }, { bytes }) => {
      const described = { call: name, sql: String(sql).replace(/\s+/g, " ").trim(), params: paramOf(params, bytes) };
      return answer(ask(described, name === "execute" ? 1 : undefined).reply);
    });
  function batchOf(reply: unknown): Reply {
    const rows = [reply ?? []].flat() as Record<string, unknown>[];
    if (!rows.every(isRecord))
      throw new TypeError("the mock's `reply` must be a list of rows, each with keys and values");
    const parts: Uint8Array[] = [];
    let end = 0;
    function cellOf(value: unknown): unknown {
      if (!(value instanceof Uint8Array)) return typeof value === "bigint" ? String(value) : value;
      parts.push(value);
      end += value.length;
      return { start: end - value.length, end };
    }
    const columns = [...new Set(rows.flatMap(Object.keys))].map((name) => {
      return {
        name,
        type: "unknown",
        holds: rows.some((row) => row[name] instanceof Uint8Array) ? "bytes" : undefined,
      };
    });
    const json = toJson({ columns, rows: rows.map((row) => columns.map(({ name }) => cellOf(row[name]))) });
    return { json, bytes: Buffer.concat(parts) };
  }
  const control =
    (name: string): Method =>
    async () =>
      replyWith(ask({ call: name }, null).reply ?? null);
  return {
    query: statement("query", batchOf),
    execute: statement("execute", (reply) => replyWith(Number(reply ?? 0))),
    stream: statement("stream", (reply) => ({ ...NO_VALUE, rest: once(batchOf(reply)) })),
    beginTransaction: control("beginTransaction"),
    commitTransaction: control("commitTransaction"),
    rollbackTransaction: control("rollbackTransaction"),
    release: async () => NO_VALUE,
  };
}

function files(ask: Ask): Methods {
  const onPath = (name: string, answer: (reply: unknown) => Reply, fallback?: unknown): Method =>
    loosely(async ({ path }: { path: string }) => answer(ask({ call: name, path }, fallback).reply));
  const entryOf = (each: unknown): unknown =>
    isRecord(each) ? { type: "file", ...each } : { name: String(each), type: "file" };
  return {
    simpleGet: onPath("simpleGet", (reply) => ({ ...NO_VALUE, bytes: toBytes(reply) })),
    stream: onPath("stream", (reply) => ({ ...NO_VALUE, rest: asMessages(once(toBytes(reply))) })),
    list: onPath("list", (reply) => replyWith([reply ?? []].flat().map(entryOf))),
    delete: onPath("delete", () => NO_VALUE, null),
    createDirAll: onPath("createDirAll", () => NO_VALUE, null),
    simplePut: loosely(async ({ path }: { path: string }, call) => {
      const sent = (await sentBy(call)) ?? new Uint8Array(0);
      ask({ call: "simplePut", path, content: fromBytes(sent) }, null);
      return replyWith(sent.length);
    }),
  };
}

const mailer = (ask: Ask): Methods => ({
  send: method(mail, async ({ from, replyTo, to, cc, bcc, attachments, ...content }, call) => {
    const take = partsOf(call);
    const receivers = mapValues({ to, cc, bcc }, (list) => (list as typeof to).map(({ address }) => address));
    const files = attachments.map(({ filename, size }) => ({ filename, content: textOrBytes(take(size)) }));
    ask(
      { call: "send", from: from.address, replyTo: replyTo?.address, ...receivers, ...content, attachments: files },
      null,
    );
    return replyWith({ messageId: `<${randomUUID()}@test.invalid>` });
  }),
});

const kafka = (ask: Ask): Methods => ({
  send: method(sendArgs, async ({ topic, messages }, call) => {
    const take = partsOf(call);
    for (const sizes of messages) {
      const key = sizes.key === null ? null : textOrBytes(take(sizes.key));
      const value = sizes.value === null ? null : fromBytes(take(sizes.value));
      const headers = Object.fromEntries(sizes.headers.map(([name, size]) => [name, textOrBytes(take(size))]));
      ask({ call: "send", topic, key, value, headers }, null);
    }
    return NO_VALUE;
  }),
});

export const STAND_INS: Record<AgentConfig["type"], (ask: Ask, config: AgentConfig) => Methods> = {
  http,
  database,
  files,
  mail: mailer,
  kafka,
};

/** A stored event, from as little as `{ label, source, target }`. */
function storedEventOf(given: unknown): object {
  const { label = "", source = "", target = "", meta = "", ...rest } = given as Record<string, unknown>;
  return {
    label: isRecord(label) ? label : { id: "", name: String(label) },
    ...{ sourceDigitalIdentity: String(source), targetDigitalIdentity: String(target), meta: String(meta) },
    ...{ type: "default", sequence: 0, timestamp: new Date().toISOString(), executionId: "", taskId: "" },
    ...rest,
  };
}

export function eventSearch(ask: Ask): Methods {
  const search =
    (name: string, schema: z.ZodType, resultOf: (found: unknown[]) => object): Method =>
    (args, call) =>
      method(z.object({ request: schema }), async () => {
        const { reply } = ask({ call: name, ...(args as { request: object }).request });
        const found = Array.isArray(reply) ? reply : [];
        const result = { took: 0, count: found.length, total: found.length, ...resultOf(found) };
        return { json: toJson(isRecord(reply) ? { ...result, ...reply } : result) };
      })(args, call);
  return {
    search: search("search", searchRequest, (found) => ({ events: found.map(storedEventOf), aggregation: null })),
    searchWithPattern: search("searchWithPattern", patternRequest, (found) => ({
      sequences: found.map((events) => ({ joinKeys: [], events: [events].flat().map(storedEventOf) })),
    })),
  };
}

/** A child is not run. Each payload is a call of its own, and a mock's `error` is the child's failure. */
export function children(ask: Ask, known: string[]): Methods {
  const invocation = z.object({
    process: z.enum(known, `the project has no such data process; it has: ${known.slice(0, 20).join(", ")}`),
    payloads: z.array(z.string()),
    wait: z.boolean(),
    delay: z.unknown().optional(),
  });
  return {
    invoke: method(invocation, async ({ process, payloads, wait, delay }) => {
      const outcomes = payloads.map((json) => {
        const { reply = null, error } = ask(
          { call: "invoke", process, payload: fromJson(json), delay },
          wait ? undefined : null,
        );
        return wait ? { executionId: randomUUID(), status: error ? "error" : "success", data: reply } : randomUUID();
      });
      return { json: toJson(outcomes) };
    }),
  };
}

export function localStorage(values: Map<string, unknown>): Methods {
  return {
    get: loosely(async ({ key }: { key: string }) => {
      const value = values.get(key);
      if (value instanceof Uint8Array) return { json: "{}", bytes: value };
      return value === undefined ? NO_VALUE : replyWith({ json: toJson(value) });
    }),
    put: loosely(async ({ key, text }: { key: string; text?: string }, { bytes = [] }) => {
      values.set(key, text === undefined ? Buffer.from(bytes) : fromJson(text));
      return NO_VALUE;
    }),
    increment: loosely(async ({ key, by = 1 }: { key: string; by?: number }) => {
      const before = values.get(key) ?? 0;
      if (typeof before !== "number") throw failure("NOT_A_NUMBER", `${JSON.stringify(key)} does not hold a number`);
      values.set(key, before + by);
      return replyWith(before + by);
    }),
    delete: loosely(async ({ key }: { key: string }) => {
      values.delete(key);
      return NO_VALUE;
    }),
  };
}
