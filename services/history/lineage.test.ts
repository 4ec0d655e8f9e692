import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { shardKeys } from "../../shared/redis/keys.ts";
import { tempFolder } from "../../tests/support/folder.ts";
import { startHistory } from "../../tests/support/history.ts";
import { appendToJournal, eventsOf, finishedExecution, planFor } from "../../tests/support/journal.ts";
import { startValkey } from "../../tests/support/valkey.ts";

const service = await startHistory({
  LOGICRAIL_REDIS_URL: (await startValkey()).url,
  LOGICRAIL_CLICKHOUSE_URL: `chdb:${tempFolder()}`,
});
const { history, redis } = service;
afterAll(service.stop);

const PAGE = { limit: 50 };
const emit = (project, events) =>
  appendToJournal(redis, { events: [eventsOf(finishedExecution({ plan: planFor(project) }), events)] });
const walk = (project, node, more) =>
  history.walk({ projects: [project], conditions: [], node, direction: "downstream", depth: 5, limit: 1000, ...more });
const is = (field, value) => ({ field, op: "eq", value });

const linesOf = ({ edges }) =>
  edges.map(({ source, label, target, count }) => `${source} ${label} ${target} ${count}`).sort();
const counted = (events) =>
  Array.from(
    Map.groupBy(events, ({ source, label, target }) => `${source} ${label} ${target}`),
    ([edge, { length }]) => `${edge} ${length}`,
  ).sort();

function reachable(events, start, depth, [from, to]) {
  const nodes = new Set([start]);
  let found = [];
  for (let hop = 0; hop < depth; hop++) {
    found = events.filter((event) => nodes.has(event[from]));
    for (const event of found) nodes.add(event[to]);
  }
  return found;
}

test("walks, graphs, gaps and names agree with a reference, as events go on arriving", async () => {
  const node = fc.constantFrom(..."abcdefghijkl", "a'", "aé", "a%");
  const label = fc.constantFrom("Has", "Needs");
  const event = fc.record({ source: node, target: node, label, meta: fc.constantFrom("old", "new") });
  const round = fc.record({
    events: fc.array(event, { minLength: 1, maxLength: 4 }),
    start: node,
    depth: fc.integer({ min: 1, max: 4 }),
    direction: fc.constantFrom("downstream", "upstream", "both"),
    only: fc.option(label),
    side: fc.constantFrom("source", "target", undefined),
  });
  const projects = ["graph"];
  const all = [];
  await emit("elsewhere", [{ source: "a", target: "b", label: "Needs" }]);

  for (const [index, { events, start, depth, direction, only, side }] of (
    await fc.sample(round, { seed: 4, numRuns: 18 })
  ).entries()) {
    all.push(...events);
    await emit("graph", events);
    const conditions = only ? [is("label_name", only)] : [];
    const chosen = all.filter(({ label }) => !only || label === only);
    const endsOf = (label, ends = ["source", "target"]) =>
      new Set(all.filter((each) => each.label === label).flatMap((each) => ends.map((end) => each[end])));
    const checks = [
      async () => {
        const down = direction === "upstream" ? [] : reachable(chosen, start, depth, ["source", "target"]);
        const up = direction === "downstream" ? [] : reachable(chosen, start, depth, ["target", "source"]);
        const graph = await walk("graph", start, { conditions, depth, direction });
        expect([linesOf(graph), graph.truncated]).toEqual([counted([...new Set([...down, ...up])]), false]);
      },
      async () => expect(linesOf(await history.graph({ projects, conditions }, 100))).toEqual(counted(chosen)),
      async () => {
        const graph = await history.graph({ projects, conditions: [...conditions, is("meta", "new")] }, 100);
        expect(linesOf(graph)).toEqual(counted(chosen.filter(({ meta }) => meta === "new")));
      },
      async () => {
        const gaps = [...endsOf("Needs", side && [side]).difference(endsOf("Has"))].sort();
        const search = { projects, has: "Needs", lacks: "Has", side };
        const first = await history.gaps(search, { limit: 2 });
        const rest = first.next ? (await history.gaps(search, { ...PAGE, cursor: first.next })).items : [];
        expect([first.total, [...first.items, ...rest]]).toEqual([gaps.length, gaps.map((id) => ({ id }))]);
      },
      async () => {
        const names = [...endsOf("Has").union(endsOf("Needs"))].filter((name) => name.startsWith(start)).sort();
        expect(await history.nodes({ projects, prefix: start, limit: 3 })).toEqual(names.slice(0, 3));
      },
    ];
    // Each kind takes a turn at being the first to ask, while the events are only in the journal.
    for (const check of [...checks.splice(index % checks.length), ...checks]) await check();
  }
});

test("a cycle through a node of 10,000 edges gives the nearest nodes, and says that it was cut short", async () => {
  const leaves = Array.from({ length: 10_000 }, (_, index) => ({ source: "hub", target: `leaf-${index}` }));
  await emit("hubs", [...leaves, { source: "start", target: "hub" }, { source: "leaf-0", target: "start" }]);

  const cut = await walk("hubs", "start", { depth: 100 });
  expect([cut.truncated, cut.nodes.length, cut.nodes.slice(0, 2)]).toEqual([
    true,
    1000,
    [{ id: "start" }, { id: "hub" }],
  ]);
  const ids = new Set(cut.nodes.map(({ id }) => id));
  expect(cut.edges.filter(({ source, target }) => !ids.has(source) || !ids.has(target))).toEqual([]);
  expect(linesOf(await walk("hubs", "hub", { direction: "both" }))).toContain("start Greeted hub 1");
  expect(await walk("hubs", "hub", { direction: "upstream", depth: 100 })).toMatchObject({
    truncated: false,
    edges: { length: 3 },
  });
  for (const conditions of [[], [is("meta", "")]]) {
    expect(await history.graph({ projects: ["hubs"], conditions }, 100)).toMatchObject({
      truncated: true,
      nodes: { length: 100 },
    });
  }
});

test("a walk follows an edge that is still in the journal, however far along it lies", async () => {
  await emit("far", [
    { source: "1", target: "2" },
    { source: "2", target: "\ud800" },
  ]);
  await history.labels();
  await emit("far", [{ source: "2", target: "3" }]);
  expect(linesOf(await walk("far", "1"))).toContain("2 Greeted 3 1");
  await emit("far", [{ source: "\ud800", target: "4" }]);
  expect((await walk("far", "1")).nodes).toContainEqual({ id: "4" });
});

test("a query does not wait for journal entries that cannot change its answer", async () => {
  await emit("busy", [{ source: "asked", target: "stored" }]);
  await history.labels();
  // While a backup holds the writer still, a query that needed it would not return.
  const { archive } = await history.snapshot(async () => {
    const executions = [finishedExecution({ plan: planFor("busy") })];
    await appendToJournal(redis, { executions, events: [eventsOf(executions[0], [{}])] });
    const conditions = [is("source_digital_identity", "asked")];
    expect((await history.events({ projects: ["busy"], conditions, automatic: true }, PAGE)).total).toBe(1);
    expect(linesOf(await walk("busy", "asked"))).toEqual(["asked Greeted stored 1"]);
    expect((await history.executions({ projects: ["busy"], status: "error" }, PAGE)).total).toBe(0);
    expect(await redis.client.xlen(shardKeys(0).journal)).toBe(1);
  });
  await archive.toArray();
  expect((await history.executions({ projects: ["busy"], status: "success" }, PAGE)).total).toBe(1);
});
