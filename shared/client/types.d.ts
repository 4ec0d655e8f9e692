export interface ClientOptions {
  /** The gateway, such as `http://127.0.0.1:7400`. */
  url: string;
  /** An API key, for routes that are not public. */
  key?: string;
}

export interface WaitOptions {
  /** Stops the waiting, not the execution. Without it, a call waits as long as the execution takes. */
  signal?: AbortSignal;
}

export interface SubmitOptions extends WaitOptions {
  /** POST by default. */
  method?: string;
  headers?: Record<string, string>;
  /** Makes repeating the call safe, so it is also repeated after a lost connection. */
  idempotencyKey?: string;
}

export interface Outcome<Data> {
  executionId: string;
  status: "success" | "error" | "cancelled";
  /** The HTTP status, which logic may have set. */
  httpStatus: number;
  /** An integer too large for a number is a string. A body that is not JSON is text, or else bytes. */
  data: Data;
  errors: { taskId: string; message: string }[];
}

export interface Client {
  /** Submits a body, as JSON unless it is a string or bytes, and waits for the execution's end. */
  run<Data = unknown>(path: string, body?: unknown, options?: SubmitOptions): Promise<Outcome<Data>>;
  /** Resolves to the execution's id once the route has answered. */
  submit(path: string, body?: unknown, options?: SubmitOptions): Promise<string>;
  wait<Data = unknown>(executionId: string, options?: WaitOptions): Promise<Outcome<Data>>;
}

/** A request was refused, or its execution did not succeed. */
export class LogicrailError extends Error {
  readonly httpStatus: number;
  /** Absent if nothing was run. */
  readonly outcome?: Outcome<unknown>;
  constructor(message: string, httpStatus: number, outcome?: Outcome<unknown>);
}

export function createClient(options: ClientOptions): Client;
