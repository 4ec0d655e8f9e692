import type { List } from "../../shared/api/list.ts";
import type { Client } from "../../tests/support/client.ts";
import { answerOf } from "./answer.ts";
import type { Ledger, Trace } from "./ledger.ts";

interface StoredExecution {
  id: string;
  status: string;
  parentId?: string | null;
}

interface StoredEvent {
  label: { name: string };
  targetDigitalIdentity: string;
  meta: string;
  executionId: string;
}

export interface Audit {
  client: Client;
  project: string;
  labels: string[];
  ledger: Ledger;
  /** How many stored executions to read whole. Each takes a query of its own. */
  sample: number;
}

async function get<Body>(client: Client, path: string): Promise<Body> {
  const { status, body, text } = await client.api(path);
  if (status !== 200) throw new Error(`${path} answered ${status}: ${text}`);
  return body;
}

/** Paging by id could step over a doubled row, but the total counts it. */
async function* readAll<Item>({ client, ledger }: Audit, path: string): AsyncGenerator<Item> {
  let read = 0;
  let page: List<Item> | undefined;
  do {
    const cursor = page?.next ? `&cursor=${encodeURIComponent(page.next)}` : "";
    page = await get<List<Item>>(client, `${path}&limit=1000${cursor}`);
    read += page.items.length;
    yield* page.items;
  } while (page.next);
  if (read !== page.total) ledger.findings.doubled.push(`${path} counts ${page.total} rows and lists ${read}`);
}

/** Gives each execution's id with that of the execution that a caller started. */
async function readExecutions(audit: Audit): Promise<Map<string, string>> {
  const { client, project, ledger } = audit;
  const roots = new Map<string, string>();
  for await (const { id, status, parentId } of readAll<StoredExecution>(audit, `/executions?project=${project}`)) {
    if (roots.has(id)) ledger.findings.doubled.push(`execution ${id} is listed twice`);
    roots.set(id, parentId ?? id);
    if (status === "success") continue;
    const detail = ledger.findings.wrong.length < 10 ? (await client.api(`/executions/${id}`)).text : "";
    ledger.findings.wrong.push(`execution ${id} is ${status} ${detail}`);
  }
  return roots;
}

async function readTraces(audit: Audit, roots: Map<string, string>): Promise<Map<number, Trace[]>> {
  const { client, project, labels, ledger } = audit;
  const traces = new Map<number, Trace[]>();
  const silent = new Set(roots.keys());
  for (const label of labels) {
    let count = 0;
    for await (const event of readAll<StoredEvent>(audit, `/events?project=${project}&label=${label}`)) {
      count++;
      silent.delete(event.executionId);
      const item = Number(event.meta);
      const executionId = roots.get(event.executionId) ?? event.executionId;
      if (!roots.has(executionId)) ledger.findings.lost.push(`execution ${executionId} has events and no row`);
      const known = traces.get(item) ?? [];
      const trace = known.find((each) => each.executionId === executionId) ?? {
        executionId,
        labels: [],
        isRight: true,
      };
      if (trace.labels.length === 0) traces.set(item, [...known, trace]);
      trace.labels.push(label);
      if (label.endsWith("Done")) trace.isRight &&= event.targetDigitalIdentity === answerOf(item);
    }
    if (!label.endsWith("Begun") || count === 0) continue;
    const { edges } = await get<{ edges: { count: number }[] }>(client, `/lineage?project=${project}&label=${label}`);
    const drawn = edges[0]?.count ?? 0;
    if (drawn !== count)
      ledger.findings[drawn < count ? "lost" : "doubled"].push(`lineage has ${drawn} of ${count} ${label} events`);
  }
  for (const id of silent) ledger.findings.lost.push(`execution ${id} has no event`);
  return traces;
}

async function checkResults({ client, ledger, sample }: Audit, traces: Map<number, Trace[]>): Promise<void> {
  const step = Math.ceil(ledger.answers.length / sample);
  for (let item = 0; item < ledger.answers.length; item += step) {
    const id = traces.get(item)?.[0]?.executionId;
    if (!id) continue;
    const { tasks } = await get<{ tasks: { result?: { answer: string } }[] }>(client, `/executions/${id}`);
    if (tasks.every(({ result }) => result?.answer === answerOf(item))) continue;
    ledger.findings.wrong.push(
      `item ${item} (${id}) is stored with ${JSON.stringify(tasks.map(({ result }) => result))}`,
    );
  }
}

/** Reads every execution and event of a project through the control API, and adds what is amiss to the ledger. */
export async function auditHistory(audit: Audit): Promise<{ executions: number }> {
  const roots = await readExecutions(audit);
  const traces = await readTraces(audit, roots);
  audit.ledger.settle(traces, audit.labels);
  await checkResults(audit, traces);
  return { executions: roots.size };
}
