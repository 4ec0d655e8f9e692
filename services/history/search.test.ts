// Logic's searches, from the request as logic writes it, against plain array code that says what each should find.
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { start } from "../../shared/agents/event-search/host.ts";
import { toStoredEvent } from "../../shared/lineage/stored-event.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { startHistory } from "../../tests/support/history.ts";
import { appendToJournal, eventsOf, finishedExecution, identity, planFor } from "../../tests/support/journal.ts";
import { startValkey } from "../../tests/support/valkey.ts";

const service = await startHistory({
  LOGICRAIL_REDIS_URL: (await startValkey()).url,
  LOGICRAIL_CLICKHOUSE_URL: `chdb:${tempFolder()}`,
});
afterAll(service.stop);

const sharing = { shop: [], partner: ["shop"], stranger: ["partner"] };
const releases = () =>
  new Map(Object.entries(sharing).map(([project, shareEventsWith]) => [project, { project, shareEventsWith }]));
const agent = start({ catalog: { releases }, history: service.history });
const ask = async (method, request, project = "shop") =>
  JSON.parse((await agent[method]({ request }, { scope: { release: { project } } })).json);

const START = Date.UTC(2026, 11, 30, 23, 59, 50);
const NODES = ["a", "A", "ab", "a b", "b-a", "50%", "5_0", "x*", "it's", "\\", "Émile", "émile z", "日本", "😀", "7"];
const METAS = ["", "red fox", "Fox, red!", "redfox", '{"tier":"gold","n":7}', "a\nb", "ÉMILE"];
const event = fc.record({
  label: fc.constantFrom("Made", "Sold", "made twice"),
  source: fc.constantFrom(...NODES),
  target: fc.constantFrom(...NODES),
  meta: fc.constantFrom(...METAS),
  type: fc.constantFrom("default", "default", "audit", "automatic"),
  logic: fc.constantFrom(identity("emit", 2), identity("check", 10)),
});
const task = fc.record({
  project: fc.constantFrom("shop", "shop", "partner", "stranger"),
  position: fc.nat(1),
  offset: fc.oneof(
    fc.nat(20).map((seconds) => seconds * 1000),
    fc.nat(40).map((days) => days * 86_400_000),
  ),
  events: fc.array(event, { minLength: 1, maxLength: 6 }),
});

/** What `shop` may find, in the order emitted. */
const visible = [];
for (const [index, { project, position, offset, events }] of (
  await fc.sample(task, { seed: 6, numRuns: 90 })
).entries()) {
  const made = finishedExecution({ plan: planFor(project, ["pay", "ship it"]) });
  const emitted = eventsOf(
    made,
    events.map((each) => ({ ...each, timestamp: START + offset })),
    position,
  );
  await appendToJournal(service.redis, { executions: [made], events: [emitted] });
  if (index % 30 === 0) await service.history.labels();
  const own = emitted.events.filter(({ type }) => type !== "automatic" && project !== "stranger");
  visible.push(...own.map((each) => toStoredEvent(emitted, each)));
}

const FIELDS = {
  label_id: (each) => each.label.id,
  label_name: (each) => each.label.name,
  source_digital_identity: (each) => each.sourceDigitalIdentity,
  target_digital_identity: (each) => each.targetDigitalIdentity,
  type: (each) => each.type,
  meta: (each) => each.meta,
  timestamp: (each) => Date.parse(each.timestamp),
  sequence: (each) => each.sequence,
  execution_id: (each) => each.executionId,
  task_id: (each) => each.taskId,
  data_process_permanent_identity: (each) => each.dataProcessIdentityContext.permanentIdentity,
  data_process_name: (each) => each.dataProcessIdentityContext.name,
  data_process_revision: (each) => each.dataProcessIdentityContext.revision,
  logic_permanent_identity: (each) => each.logicIdentityContext.permanentIdentity,
  logic_name: (each) => each.logicIdentityContext.name,
  logic_revision: (each) => each.logicIdentityContext.revision,
};

const compare = (a, b) => (typeof a === "number" ? a - b : Buffer.compare(Buffer.from(a), Buffer.from(b)));
const wordsOf = (field, text) =>
  String(text)
    .toLowerCase()
    .match(/_id$|permanent/.test(field) ? /\S+/g : /[\p{L}\p{N}]+/gu) ?? [];

function holds(each, { field, type, value, gte, lte }) {
  const own = FIELDS[field](each);
  if (type === "term") return own === value;
  if (type === "range") return compare(own, gte ?? own) >= 0 && compare(own, lte ?? own) <= 0;
  if (type === "wildcard") {
    const pattern = [...value].map((sign) => ({ "*": ".*", "?": "." })[sign] ?? RegExp.escape(sign));
    return new RegExp(`^${pattern.join("")}$`, "su").test(String(own));
  }
  const [has, wanted] = [wordsOf(field, own), wordsOf(field, value)];
  if (type === "match") return wanted.some((word) => has.includes(word));
  return wanted.length > 0 && ` ${has.join(" ")} `.includes(` ${wanted.join(" ")} `);
}

function sorted(events, sorts) {
  const byTime = sorts.find(({ field }) => field === "timestamp") ?? { field: "timestamp", order: "asc" };
  const signed = (difference, { order }) => (order === "desc" ? -difference : difference);
  return events.toSorted(
    (a, b) =>
      [...sorts, byTime]
        .map((sort) => signed(compare(FIELDS[sort.field](a), FIELDS[sort.field](b)), sort))
        .find(Boolean) ?? signed(visible.indexOf(a) - visible.indexOf(b), byTime),
  );
}

const field = fc.oneof(
  fc.constantFrom(...Object.keys(FIELDS)),
  fc.constantFrom("source_digital_identity", "target_digital_identity", "label_name", "meta"),
);
const someEvent = fc.constantFrom(...visible);
const order = fc.constantFrom("asc", "desc");
const query = fc
  .tuple(field, fc.constantFrom("term", "match", "match_phrase"), someEvent, someEvent, fc.nat(3))
  .map(([field, type, one, other, twist]) => {
    const value = FIELDS[field](one);
    if (type === "term" || typeof value === "number") return { field, type, value };
    return { field, type, value: [value, value, value.toUpperCase(), `${value} ${FIELDS[field](other)}`][twist] };
  });
const filter = fc.tuple(field, someEvent, someEvent, fc.nat(5)).map(([field, one, other, twist]) => {
  const [gte, lte] = [one, other].map(FIELDS[field]).sort(compare);
  const [first = "", ...rest] = String(gte);
  const value = [`${first}*`, `?${rest.join("")}`, `*${rest.at(-1) ?? ""}`][twist];
  return value
    ? { field, type: "wildcard", value }
    : { field, type: "range", ...[{ gte }, { lte }, { gte, lte }][twist - 3] };
});
const few = (item) => fc.array(item, { maxLength: 2 });

const NAMES_2022 = { term: "Term", match: "Match", match_phrase: "MatchPhrase", wildcard: "Wildcard", range: "Range" };
const as2022 = ({ field, type, value, order, ...bounds }) =>
  order
    ? { field, orderBy: order === "asc" ? "Asc" : "Desc" }
    : { [NAMES_2022[type]]: { field, value: value ?? bounds } };

describe("search", () => {
  test("finds, sorts and pages as the reference does, in both spellings", async () => {
    const lists = fc.record({
      queries: few(query),
      excludes: fc.array(query, { maxLength: 1 }),
      filters: fc.array(filter, { maxLength: 1 }),
      sorts: fc.uniqueArray(fc.record({ field, order }), { maxLength: 2, selector: ({ field }) => field }),
    });
    let withEvents = 0;
    const property = fc.asyncProperty(lists, fc.nat(3), fc.nat(12), fc.boolean(), async (lists, from, size, isOld) => {
      const matching = visible.filter(
        (each) =>
          [...lists.queries, ...lists.filters].every((clause) => holds(each, clause)) &&
          !lists.excludes.some((clause) => holds(each, clause)),
      );
      const events = sorted(matching, lists.sorts).slice(from, from + size);
      const spelled = Object.entries(lists).map(([name, list]) => [name, isOld ? list.map(as2022) : list]);
      const found = await ask("search", { ...Object.fromEntries(spelled), from, size });
      expect(found).toEqual({
        took: found.took,
        count: events.length,
        total: matching.length,
        events,
        aggregation: null,
      });
      if (events.length > 0) withEvents++;
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
    expect(withEvents).toBeGreaterThan(80);
  });

  test("groups and pages buckets as the reference does", async () => {
    const floors = {
      "5s": (time) => time - (time % 5000),
      day: (time) => time - (time % 86_400_000),
      week: (time) => time - ((time + 3 * 86_400_000) % (7 * 86_400_000)),
      "1M": (time) => Date.parse(new Date(time).toISOString().slice(0, 7)),
      year: (time) => Date.parse(new Date(time).toISOString().slice(0, 4)),
    };
    const interval = fc.constantFrom(...Object.keys(floors));
    const key = fc.oneof(
      fc.record({ field, type: fc.constant("terms"), order }),
      fc.record({ field: fc.constant("timestamp"), type: fc.constant("date_histogram"), interval, order }),
    );
    const keys = fc.uniqueArray(key, { minLength: 1, maxLength: 2, selector: ({ field }) => field });
    const property = fc.asyncProperty(keys, fc.array(filter, { maxLength: 1 }), async (queries, filters) => {
      const bucketOf = (each, { field, interval }) => (floors[interval] ?? ((same) => same))(FIELDS[field](each));
      const keyOf = (each) =>
        JSON.stringify(Object.fromEntries(queries.map((key) => [key.field, bucketOf(each, key)])));
      const groups = Map.groupBy(
        visible.filter((each) => filters.every((clause) => holds(each, clause))),
        keyOf,
      );
      const buckets = Array.from(groups, ([key, { length }]) => ({ key: JSON.parse(key), docCount: length })).sort(
        (a, b) =>
          queries
            .map(({ field, order }) => compare(a.key[field], b.key[field]) * (order === "asc" ? 1 : -1))
            .find(Boolean),
      );
      const page = async (after) =>
        (await ask("search", { filters, size: 0, aggregation: { queries, size: 3, after } })).aggregation;
      const first = await page(null);
      expect(first.buckets).toEqual(buckets.slice(0, 3));
      if (first.after) expect((await page(first.after)).buckets).toEqual(buckets.slice(3, 6));
    });
    await fc.assert(property, { seed: 2, numRuns: 40 });
  });

  test("takes absent, null and empty keys alike, and gives the ten oldest", async () => {
    const keys = ["queries", "excludes", "filters", "sorts", "from", "size", "aggregation"];
    for (const nothing of [undefined, null, []]) {
      const found = await ask("search", Object.fromEntries(keys.map((key) => [key, nothing])));
      expect([found.total, found.events]).toEqual([visible.length, sorted(visible, []).slice(0, 10)]);
    }
  });

  test.each([
    [{ queries: [{ field: "colour", type: "term", value: "x" }] }, /"colour" is not a field; .*label_id, label_name/],
    [{ queries: [{ field: "meta", type: "regex", value: "x" }] }, /expected term, match, match_phrase/],
    [{ filters: [{ field: "timestamp", type: "range", gte: "soon" }] }, /timestamp is a number, and "soon" is not/],
    [{ size: 10_001 }, /size.*10000/],
    [{ querys: [{}] }, /querys/],
  ])("refuses %j and says why", (request, message) => expect(ask("search", request)).rejects.toThrow(message));

  test("sees a project's own events and those shared with it now, and automatic ones only when it asks", async () => {
    const totalOf = async (project, queries = []) => (await ask("search", { queries }, project)).total;
    const stored = async (...projects) =>
      (await service.history.events({ projects, conditions: [] }, { limit: 1 })).total;
    expect(await totalOf("partner")).toBe(await stored("partner", "stranger"));
    expect(await totalOf("stranger")).toBe(await stored("stranger"));
    sharing.partner = [];
    expect(await totalOf("shop")).toBe(await stored("shop"));
    sharing.partner = ["shop"];
    const { events } = await ask("search", {
      queries: [{ field: "type", type: "term", value: "automatic" }],
      size: 999,
    });
    expect(new Set(events.map(({ type, label }) => `${type} ${label.name}`))).toEqual(
      new Set(["Made", "Sold", "made twice", "triggers"].map((label) => `automatic ${label}`)),
    );
  });
});

describe("searchWithPattern", () => {
  const TESTS = { eq: [0], ne: [-1, 1], gt: [1], lt: [-1], gte: [0, 1], lte: [-1, 0] };
  const fits = (each, { conditions, type }) =>
    (["any", ""].includes(type) || each.type === type) &&
    conditions.every(({ field, op, value }) => TESTS[op].includes(Math.sign(compare(FIELDS[field](each), value))));

  function sequencesOf(steps, filter, spanMs) {
    const found = [];
    const waiting = steps.map(() => new Map());
    for (const each of sorted(
      visible.filter((each) => !filter || holds(each, filter)),
      [],
    )) {
      for (const [index, step] of [...steps.entries()].reverse().filter(([, step]) => fits(each, step))) {
        const joinKeys = step.sharedFields.map((field) => String(FIELDS[field](each)));
        const key = JSON.stringify(joinKeys);
        if (index > 0 && !waiting[index].has(key)) continue;
        const events = [...(waiting[index].get(key) ?? []), each];
        waiting[index].delete(key);
        if (FIELDS.timestamp(each) - FIELDS.timestamp(events[0]) > spanMs) continue;
        if (events.length === steps.length) found.push({ joinKeys, events });
        else waiting[index + 1].set(key, events);
      }
    }
    return found;
  }

  test("finds the sequences that the reference does", async () => {
    const condition = fc
      .tuple(field, fc.constantFrom(...Object.keys(TESTS)), someEvent)
      .map(([field, op, each]) => ({ field, op, value: FIELDS[field](each) }));
    const step = fc.record({
      conditions: fc.array(condition, { maxLength: 1 }),
      end: fc.constantFrom("source_digital_identity", "target_digital_identity"),
      type: fc.constantFrom("any", "", "default"),
    });
    let withSequences = 0;
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 2, maxLength: 3 }),
      fc.nat(2),
      fc.option(filter),
      fc.option(fc.nat(15)),
      async (steps, shared, filter, seconds) => {
        const sequences = steps.map(({ end, ...step }) => ({
          ...step,
          sharedFields: [end, "logic_revision"].slice(0, shared),
        }));
        const expected = sequencesOf(sequences, filter, (seconds ?? Number.POSITIVE_INFINITY) * 1000);
        const found = await ask("searchWithPattern", {
          sequences,
          filter,
          maxSpan: seconds === null ? null : `${seconds}s`,
        });
        expect(found).toEqual({
          took: found.took,
          count: expected.length,
          total: expected.length,
          sequences: expected,
        });
        if (expected.length > 0) withSequences++;
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 50 });
    expect(withSequences).toBeGreaterThan(25);
  });

  test("follows an order to its delivery, in time and by its key", async () => {
    const made = finishedExecution({ plan: planFor("post") });
    const at = (seconds, label, source, target) => ({ label, source, target, timestamp: START + seconds * 1000 });
    const events = [
      ...[at(0, "Delivered", "early", "Ada"), at(1, "Ordered", "Ada", "early")],
      ...[at(2, "Ordered", "Ada", "quick"), at(3, "Ordered", "Bo", "slow")],
      ...[at(32, "Delivered", "quick", "Ada"), at(34, "Delivered", "slow", "Bo")],
    ];
    await appendToJournal(service.redis, { events: [eventsOf(made, events)] });
    const sequences = [
      { conditions: [{ Eq: { field: "label_name", value: "Ordered" } }], sharedFields: ["target_digital_identity"] },
      {
        conditions: [{ field: "label_name", op: "eq", value: "Delivered" }],
        sharedFields: ["source_digital_identity"],
      },
    ];
    const keysWithin = async (maxSpan) =>
      (await ask("searchWithPattern", { sequences, maxSpan }, "post")).sequences.flatMap(({ joinKeys }) => joinKeys);
    expect(await keysWithin("30s")).toEqual(["quick"]);
    expect(await keysWithin(undefined)).toEqual(["quick", "slow"]);
    await expect(ask("searchWithPattern", { sequences: sequences.slice(1) })).rejects.toThrow("at least two steps");
  });
});
