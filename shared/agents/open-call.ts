import { PassThrough } from "node:stream";
import type { Message } from "../sandbox/task.ts";
import type { CallSpan } from "../telemetry/tracing.ts";
import type { TaskScope } from "./agents.ts";
import { READ_AHEAD_BYTES } from "./bytes.ts";
import type { Call, Kept } from "./host-half.ts";
import type { ResolvedAgent } from "./resolve.ts";

/** What the calls of one task share. */
export interface TaskState {
  scope: TaskScope;
  kept: Map<string, Kept>;
  link(logic: number, access: "read" | "write", node: string): void;
}

/** A call from its start until its last message. It is a class because a busy worker makes thousands a second. */
export class OpenCall implements Call {
  readonly startedAt = Date.now();
  readonly startedTick = performance.now();
  readonly scope: TaskScope;
  readonly logic: number;
  readonly type: string;
  readonly method: string;
  readonly bytes: Uint8Array | undefined;
  readonly upload: PassThrough | undefined;
  readonly span: CallSpan | undefined;
  target = "";
  /** The agent's name in the project, or its type if it is built in. */
  name: string;
  agent: ResolvedAgent | undefined;
  rest: AsyncIterator<Message> | undefined;
  isReading = false;
  /** Its type and method exist, so they may be a metric's labels. */
  isKnown = false;
  readonly #task: TaskState;
  readonly #controller = new AbortController();

  constructor(
    task: TaskState,
    { logic, agent, method, bytes }: { logic: number; agent: string; method: string; bytes?: Uint8Array },
    hasUpload: boolean,
  ) {
    this.#task = task;
    this.scope = task.scope;
    this.logic = logic;
    this.type = agent;
    this.name = agent;
    this.method = method;
    this.bytes = bytes;
    this.span = task.scope.span?.startCall(logic, agent);
    this.upload = hasUpload ? new PassThrough({ highWaterMark: READ_AHEAD_BYTES }).on("error", () => {}) : undefined;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  link(access: "read" | "write", node: string): void {
    this.#task.link(this.logic, access, node);
  }

  keep<Value extends Kept>(key: string, create: () => Value): Value {
    this.signal.throwIfAborted();
    const { kept } = this.#task;
    const fullKey = `${this.name}/${key}`;
    if (!kept.has(fullKey)) kept.set(fullKey, create());
    return kept.get(fullKey) as Value;
  }

  /** Resolves once there is room for more, to whether the call still wants any. */
  push(bytes: Uint8Array | undefined): Promise<boolean> {
    const { upload } = this;
    if (!upload?.writable) return Promise.resolve(false);
    if (!bytes) upload.end();
    if (!bytes || upload.write(bytes)) return Promise.resolve(true);
    return new Promise((resolve) => {
      const done = (): void => resolve(upload.off("drain", done).off("close", done).writable);
      upload.on("drain", done).on("close", done);
    });
  }

  async next(): Promise<Message | undefined> {
    this.isReading = true;
    const step = await this.rest?.next();
    this.isReading = false;
    return step?.done ? undefined : step?.value;
  }

  async *chunks(): AsyncIterable<Uint8Array> {
    for (let message = await this.next(); message; message = await this.next()) if (message.bytes) yield message.bytes;
  }

  abort(reason: Error): void {
    this.#controller.abort(reason);
    this.upload?.destroy(reason);
    this.rest?.return?.().catch(() => {});
  }
}
