import { randomUUID } from "node:crypto";
import { buildLogic, type Sources } from "../../shared/build/build-logic.ts";
import { formatDiagnostic } from "../../shared/build/diagnostic.ts";
import type { EmittedEvent } from "../../shared/model/event.ts";
import type { Plan } from "../../shared/model/execution.ts";
import { limits as limitsSchema } from "../../shared/model/limits.ts";
import { createPostPayload, type Payload } from "../../shared/model/payload.ts";
import type { Bundle, DataProcess, LogicUse } from "../../shared/model/release.ts";
import { createSandbox, type SandboxOptions } from "../../shared/sandbox/sandbox.ts";
import type { AttemptOutcome, HostCall, TaskHost } from "../../shared/sandbox/task.ts";

interface ProcessOptions extends Partial<Omit<DataProcess, "logic" | "aggregator">> {
  aggregator?: string;
  /** Further files that logic may import. */
  files?: Sources;
  agents?: LogicUse["agents"];
  variables?: LogicUse["variables"];
}

interface RunOptions {
  json?: unknown;
  payload?: Payload;
  lane?: Plan["lane"];
  project?: string;
  call?: TaskHost["call"];
  onWait?(): void;
}

export interface Ran extends AttemptOutcome {
  status: string;
  /** The result, parsed. */
  data: unknown;
  logs: string[];
  events: EmittedEvent[];
  calls: HostCall[];
  /** How often the task was started. */
  connects: number;
}

export interface TestSandbox {
  /** Each logic is given as its source. They are named `0.ts`, `1.ts` and so on, with the aggregator last. */
  define(logic: string[], options?: ProcessOptions): Promise<DataProcess>;
  run(process: DataProcess, options?: RunOptions): Promise<Ran> & { cancel(): void };
  close(): Promise<void>;
}

/** A real sandbox with no server around it. */
export function openTestSandbox(options: Partial<SandboxOptions> = {}): TestSandbox {
  const bundles = new Map<string, Bundle>();
  const sandbox = createSandbox({
    limits: limitsSchema.parse({}),
    bundle: async (hash) => bundles.get(hash) as Bundle,
    log: { warn() {}, error: console.error },
    ...options,
  });

  async function define(logic: string[], given: ProcessOptions = {}): Promise<DataProcess> {
    const { aggregator, files, agents = {}, variables = {}, ...settings } = given;
    const own = Object.fromEntries([...logic, ...(aggregator ? [aggregator] : [])].map((text, n) => [`${n}.ts`, text]));
    const builds = await buildLogic({ sources: { ...files, ...own } }, Object.keys(own));
    const uses = builds.map(({ file, bundle, diagnostics }): LogicUse => {
      if (!bundle) throw new Error(diagnostics.map(formatDiagnostic).join("\n"));
      const id = randomUUID();
      bundles.set(id, bundle);
      return { id, name: file, revision: 1, bundle: id, agents, variables };
    });
    return {
      ...{ id: randomUUID(), name: "test", revision: 1, scenario: "default", description: "", tags: [] },
      ...{ timeoutMs: 60_000, memoryBytes: 128 * 2 ** 20, isolation: "shared" as const },
      retry: { attempts: 1, backoffMs: 1000, maxBackoffMs: 1000 },
      logic: uses.slice(0, logic.length),
      aggregator: uses[logic.length],
      ...settings,
    };
  }

  const run: TestSandbox["run"] = (process, options = {}) => {
    const { json = {}, payload, lane = "sync", project = "test", call, onWait = () => {} } = options;
    const seen = { events: [] as EmittedEvent[], calls: [] as HostCall[], connects: 0 };
    const host: TaskHost = {
      emit(events) {
        for (const event of events) seen.events.push(event);
      },
      call(request) {
        seen.calls.push(request);
        return call?.(request) ?? Promise.resolve({ json: "[null]" });
      },
    };
    const trigger = { type: "ApiRoute" as const, id: "trigger-id", name: "route" };
    const running = sandbox.run({
      process,
      plan: {
        project,
        revision: 1,
        trigger,
        lane,
        tasks: [],
        parallel: false,
        encapsulation: true,
        strictStatus: false,
      },
      executionId: "execution-id",
      taskId: "task-id",
      attempt: 1,
      payload: payload ?? createPostPayload(Buffer.from(JSON.stringify(json))),
      connect() {
        seen.connects++;
        return host;
      },
      onWait,
    });
    const ran = running.outcome.then((outcome) => ({
      ...outcome,
      ...seen,
      status: outcome.attempt.status,
      data: outcome.result && JSON.parse(outcome.result.json),
      logs: outcome.attempt.logics.flatMap(({ logs }) => logs.map(({ message }) => message)),
    }));
    return Object.assign(ran, { cancel: () => running.cancel() });
  };

  return { define, run, close: () => sandbox.close() };
}
