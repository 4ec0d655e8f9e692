import { readdirSync, readFileSync } from "node:fs";
import type { ProjectFiles } from "../../tests/support/client.ts";
import type { Fault } from "./faults.ts";
import type { Installation } from "./installation.ts";
import type { Ledger } from "./ledger.ts";

export interface Feed {
  installation: Installation;
  ledger: Ledger;
  /** Await it before each item: it keeps the run's pace, and gives false once the run wants no more. */
  next(): Promise<boolean>;
}

/** One way in which work arrives. Its project is named after it. */
export interface Source {
  files: ProjectFiles;
  /** The events that each item must leave, once each. */
  labels: string[];
  /** Faults of the servers that it started. */
  faults?: Fault[];
  /** Redis remembers each of its items for a day, which a soak run would take for a leak. */
  isRemembered?: boolean;
  /** Sends `{ item: ledger.open() }` until `next` gives false, and records what it was told of each. */
  feed(feed: Feed): Promise<void>;
}

/** Each file in sources/ exports one as `createSources`. It gives sources by name, and may start servers for them. */
export type CreateSources = () => Promise<Record<string, Source>>;

export type Style = "quick" | "slow" | "flaky" | "parent";

/** A data process that emits `PREFIXBegun` and `PREFIXDone` for an item, and returns `{ item, answer }`. Actions of project/ may come `before`. */
export const workProcess = (style: Style, prefix = "", before: string[] = []): object => ({
  logic: [...before, { file: "work.js", variables: { STYLE: style, PREFIX: prefix } }],
  ...(style === "flaky" && { retry: { attempts: 10, backoff: "50ms" } }),
});

/** A project whose processes are made by `workProcess`. */
export function workProject(definition: object): ProjectFiles {
  const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
  const logic = readdirSync(new URL("project", import.meta.url)).map((file) => [file, read(`project/${file}`)]);
  return { "logicrail.yaml": definition, ...Object.fromEntries(logic), "answer.ts": read("answer.ts") };
}
