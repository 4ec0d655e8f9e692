import { readdirSync } from "node:fs";
import { until } from "../../tests/support/until.ts";
import { totalOf } from "../harness/stored.ts";
import { auditHistory } from "./audit.ts";
import type { Installation } from "./installation.ts";
import { FAULT_KINDS, type FaultKind, Ledger } from "./ledger.ts";
import type { CreateSources, Source } from "./source.ts";

/** Longer than any lease or lock, so work that has not moved for this long is stuck. */
const STUCK_AFTER_MS = 60_000;

export interface Verdict {
  source: string;
  accepted: number;
  unknown: number;
  refused: number;
  executions: number;
  findings: Record<FaultKind, string[]>;
}

export interface Workload {
  accepted(): number;
  /** Stops sending, waits for the work to end, and compares each ledger with history. */
  finish(sample: number): Promise<Verdict[]>;
}

export const moduleNames = (folder: string): string[] =>
  readdirSync(new URL(folder, import.meta.url)).map((file) => file.replace(/\.ts$/, ""));

/** The sources of these files in sources/. */
export async function loadSources(files: string[]): Promise<[string, Source][]> {
  const modules: { createSources: CreateSources }[] = await Promise.all(
    files.map((file) => import(`./sources/${file}.ts`)),
  );
  return (await Promise.all(modules.map((each) => each.createSources()))).flatMap((each) => Object.entries(each));
}

/** Work that is stuck is left to the audit to report. */
async function drain({ client }: Installation): Promise<void> {
  let [open, movedAt] = [-1, Date.now()];
  await until(async () => {
    const counts = Promise.all(["queued", "running"].map((status) => totalOf(client, `/executions?status=${status}`)));
    const now = await counts.then(([queued = 0, running = 0]) => queued + running).catch(() => open);
    if (now !== open) [open, movedAt] = [now, Date.now()];
    return open === 0 || Date.now() - movedAt > STUCK_AFTER_MS;
  }, Number.POSITIVE_INFINITY);
}

/** Deploys each source's project and starts its feed. `pace` is awaited before each item. */
export async function startWorkload(
  installation: Installation,
  sources: [string, Source][],
  pace: (accepted: number) => Promise<unknown>,
): Promise<Workload> {
  const { client } = installation;
  for (const [, { files }] of sources) await client.deploy(files);
  let wanted = true;
  const feeds = sources.map(([project, source]) => ({ ...source, project, ledger: new Ledger() }));
  const accepted = (): number => feeds.reduce((sum, { ledger }) => sum + ledger.accepted, 0);
  const next = (): Promise<boolean> => pace(accepted()).then(() => wanted);
  const fed = Promise.all(feeds.map(({ feed, ledger }) => feed({ installation, ledger, next })));

  return {
    accepted,
    async finish(sample) {
      wanted = false;
      await fed;
      await drain(installation);
      const verdicts: Verdict[] = [];
      for (const { project, labels, ledger } of feeds) {
        const { executions } = await auditHistory({ client, project, labels, ledger, sample });
        const [accepted = 0, unknown = 0, refused = 0] = ["accepted", "unknown", "refused"].map(
          (kind) => ledger.answers.filter((answer) => answer.kind === kind).length,
        );
        verdicts.push({ source: project, accepted, unknown, refused, executions, findings: ledger.findings });
      }
      return verdicts;
    },
  };
}

/** Each finding as a line. */
export function findingsOf(verdicts: Verdict[]): string[] {
  return verdicts.flatMap(({ source, findings }) =>
    FAULT_KINDS.flatMap((kind) =>
      findings[kind].slice(0, 5).map((text) => `${source}, ${kind}: ${text.slice(0, 1500)}`),
    ),
  );
}
