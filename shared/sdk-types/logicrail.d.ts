// The types of Logicrail's SDK. Web globals such as URL and Response come from TypeScript's `webworker` library.

declare module "logicrail/sdk" {
  /** Data whose shape only your logic knows. Give a type argument to have it checked. */
  // biome-ignore lint/suspicious/noExplicitAny: with `unknown`, every read would need a cast
  export type Data = any;
  export type Bytes = Uint8Array | ArrayBuffer;

  export interface Identity {
    name: string;
    permanentIdentity: string;
    revision: number;
  }

  export interface HttpRequestFields {
    host: string;
    path: string;
    scheme: string;
    method: string;
    version: string;
    /** Names are in lower case. */
    headers: Record<string, string>;
    /** As it was sent, without the `?`. */
    query: string;
    /** The route's path parameters. */
    params: Record<string, string>;
  }

  export interface HttpPayload extends HttpRequestFields {
    requestId: string;
    apiRouteIdentityContext: { id: string; name: string };
    request: HttpRequestFields & { data: Uint8Array<ArrayBuffer> };
    /** The same bytes as `request.data`. */
    body: Uint8Array<ArrayBuffer>;
  }

  export interface MessageQueuePayload {
    clientIdentityContext: { id: string; name: string };
    subscriber: { kafka: { brokers: string[]; groupId: string; topic: string; partition: number; offset: number } };
    data: Uint8Array<ArrayBuffer>;
    key: Uint8Array<ArrayBuffer>;
    headers: Record<string, string>;
  }

  export interface SchedulePayload {
    scheduledAt: string;
    /** The trigger's `payload`. */
    data: Data;
  }

  export interface FailurePayload {
    executionId: string;
    taskId: string;
    process: string;
    error: { name: string; message: string; stack?: string };
  }

  export interface FilePayload {
    /** As the trigger's files agent takes it. */
    path: string;
    size: number;
    modifiedAt: string;
    version: string;
  }

  export interface Payloads {
    http: HttpPayload;
    messageQueue: MessageQueuePayload;
    event: SchedulePayload | StoredEvent | FailurePayload;
    file: FilePayload;
  }

  /** It has one key. Tell which with `"http" in payload`. */
  export type Payload = { [Kind in keyof Payloads]: Pick<Payloads, Kind> }[keyof Payloads];

  export interface Task {
    taskKey: { executionId: string; taskId: string };
    taskId: { executionId: string; id: string };
    startTimestamp: Date;
    /** Counts from 1. */
    attempt: number;
    dataProcess: Identity;
    currentLogic: Identity;
    executedLogics: Identity[];
  }

  export interface GenericContext {
    payload: (() => Promise<Payload>) & Partial<Payloads>;
    task: Task;
    agents: {
      sessionStorage: typeof SessionStorageAgent;
      localStorage: typeof LocalStorageAgent;
      logging: typeof LoggingAgent;
      eventStore: typeof EventAgent;
      result: typeof ResultAgent;
    };
  }
  export type AggregatorContext = GenericContext;

  /** The first error of the chain, as `handleError` gets it. */
  export interface RailwayError extends Error {
    stack: string;
    logicPermanentIdentity: string;
    logicRevision: number;
  }

  /** What a failed agent call throws. `code` is the server's own, if it gave one. */
  export interface AgentError extends Error {
    agent: string;
    call: string;
    code?: string;
  }

  export type LogLevel = "trace" | "debug" | "info" | "warn" | "error";

  /** Writes to the task's log. A string is kept as text, and anything else as JSON. */
  export const LoggingAgent: Record<LogLevel, (value: unknown) => void> & {
    log(level: LogLevel | Capitalize<LogLevel>, value: unknown): void;
  };

  /** Passes values along one task's chain. They are copies, and come back as the kind that was put. */
  export const SessionStorageAgent: {
    /** A missing key gives null. */
    get<Value = Data>(key: string): Promise<Value>;
    putJson(key: string, value: unknown): Promise<void>;
    putString(key: string, value: string): Promise<void>;
    putByteArray(key: string, value: Bytes | number[] | string): Promise<void>;
    delete(key: string): Promise<void>;
    remove(key: string): Promise<void>;
  };

  /** Shared by all tasks of a data process. A value lasts for `seconds`: 300 by default, and at most 86,400. */
  export const LocalStorageAgent: {
    /** A missing key gives null. */
    get<Value = Data>(key: string): Promise<Value>;
    putJson(key: string, value: unknown, seconds?: number): Promise<void>;
    putString(key: string, value: string, seconds?: number): Promise<void>;
    putByteArray(key: string, value: Bytes | number[] | string, seconds?: number): Promise<void>;
    /** Adds in one step, and gives the new value. */
    increment(key: string, by?: number, seconds?: number): Promise<number>;
    delete(key: string): Promise<void>;
    remove(key: string): Promise<void>;
  };

  /** Reads this logic's `variables` in logicrail.yaml. */
  export const LogicVariable: { get(name: string): string | null };

  export interface Result {
    finalize(value: unknown): Result;
    httpStatusCode(code: number): Result;
    httpHeader(name: string, value: string | number): Result;
  }
  /** Sets the task's result. Only the aggregator may use it, and the last call wins. */
  export const ResultAgent: Result;

  type Id = string | number | bigint;
  export type NewEvent = { labelName: Id; meta?: Id | null; type?: string | null } & (
    | { sourceDID: Id }
    | { sourceDigitalIdentity: Id }
  ) &
    ({ targetDID: Id } | { targetDigitalIdentity: Id });

  export interface StoredEvent {
    label: { id: string; name: string };
    sourceDigitalIdentity: string;
    targetDigitalIdentity: string;
    meta: string;
    type: string;
    /** Counts from 0 within one `emit`. */
    sequence: number;
    timestamp: string;
    executionId: string;
    taskId: string;
    dataProcessIdentityContext: Identity;
    logicIdentityContext: Identity;
  }

  export type EventField =
    | `label_${"id" | "name"}`
    | `${"source" | "target"}_digital_identity`
    | `${"execution" | "task"}_id`
    | `${"data_process" | "logic"}_${"permanent_identity" | "name" | "revision"}`
    | ("type" | "meta" | "timestamp" | "sequence");

  /** An editor offers the known words, and an object that was built apart from the call still fits. */
  type Word<Known extends string> = Known | (string & {});
  type Field = Word<EventField>;
  type Scalar = string | number;

  export type EventClause =
    | { field: Field; type: Word<"term" | "match" | "match_phrase" | "wildcard">; value: Scalar }
    | { field: Field; type: Word<"range">; gte?: Scalar | null; lte?: Scalar | null }
    | { [Kind in "Term" | "Match" | "MatchPhrase" | "Wildcard"]?: { field: Field; value: Scalar } }
    | { Range: { field: Field; value: { gte?: Scalar | null; lte?: Scalar | null } } };

  export interface EventAggregation {
    queries: {
      field: Field;
      type: Word<"terms" | "date_histogram">;
      interval?: Scalar;
      order?: Word<"asc" | "desc">;
    }[];
    size?: number | null;
    /** The `aggregation.after` of the page before. */
    after?: Record<string, Scalar> | null;
  }

  export interface Search {
    /** All of these hold. */
    queries?: EventClause[] | null;
    /** None of these holds. */
    excludes?: EventClause[] | null;
    filters?: EventClause[] | null;
    /** By default, oldest first. */
    sorts?: { field: Field; order?: Word<"asc" | "desc">; orderBy?: Word<"Asc" | "Desc"> }[] | null;
    from?: number | null;
    /** 10 by default. */
    size?: number | null;
    aggregation?: EventAggregation | [] | null;
  }

  export interface SearchResult {
    took: number;
    /** Events returned. */
    count: number;
    /** Events that match. */
    total: number;
    events: StoredEvent[];
    aggregation: {
      after: Record<string, Scalar> | null;
      buckets: { key: Record<string, Scalar>; docCount: number }[];
    } | null;
  }

  export interface Pattern {
    /** A step each, and at least two. */
    sequences: {
      conditions?: { field: Field; op: Word<"eq" | "ne" | "gt" | "lt" | "gte" | "lte">; value: Scalar }[] | null;
      sharedFields?: Field[] | null;
      type?: string | null;
    }[];
    filter?: EventClause | EventClause[] | null;
    /** Such as `30s`. */
    maxSpan?: string | null;
    size?: number | null;
  }

  export interface PatternResult {
    took: number;
    count: number;
    total: number;
    sequences: { joinKeys: string[]; events: StoredEvent[] }[];
  }

  /** An event is a labelled edge from a source to a target. Together they are the lineage graph. */
  export const EventAgent: {
    /** If one event is invalid, none is stored. */
    emit(events: NewEvent[]): Promise<void>;
    search(request?: Search): Promise<SearchResult>;
    /** Finds events that follow each other in time. */
    searchWithPattern(request: Pattern): Promise<PatternResult>;
  };

  export interface ChildOutcome<Value = Data> {
    executionId: string;
    status: "success" | "error" | "cancelled";
    data: Value;
  }
  /** Such as `5m`, or milliseconds. */
  type Delay = { delay?: string | number };

  /** Starts data processes of the same project. Gives executions' ids, or with `wait` their outcomes. */
  export const ProcessAgent: {
    invoke<Value = Data>(process: string, payload: unknown, how: Delay & { wait: true }): Promise<ChildOutcome<Value>>;
    invoke(process: string, payload?: unknown, how?: Delay & { wait?: false }): Promise<string>;
    invoke(process: string, payload: unknown, how: Delay & { wait?: boolean }): Promise<string | ChildOutcome>;
    invokeAll<Value = Data>(
      process: string,
      payloads: unknown[],
      how: Delay & { wait: true },
    ): Promise<ChildOutcome<Value>[]>;
    invokeAll(process: string, payloads: unknown[], how?: Delay & { wait?: false }): Promise<string[]>;
    invokeAll(
      process: string,
      payloads: unknown[],
      how: Delay & { wait?: boolean },
    ): Promise<(string | ChildOutcome)[]>;
  };

  export interface Agent<Client> {
    /** `ref` is a name under this logic's `agents` in logicrail.yaml. */
    acquire(ref: string): Promise<Client>;
  }

  export interface HttpClient {
    /** A path goes under the agent's URL, and the agent's credentials are added. */
    fetch(
      path?: string | URL | Request,
      init?: Omit<RequestInit, "body"> & { body?: BodyInit | Uint8Array | AsyncIterable<string | Bytes> | null },
    ): Promise<Response>;
  }
  export const HttpAgent: Agent<HttpClient>;

  /** Placeholders are the database's own: `$1` or `?`. A task's end rolls back and releases what is open. */
  export interface DatabaseClient {
    uid: { dataSourceId: string; connectionId: string };
    query<Row = Record<string, Data>>(
      sql: string,
      params?: readonly unknown[],
    ): Promise<{ columns: { name: string; type: string }[]; rows: Row[] }>;
    /** Gives the number of rows affected. */
    execute(sql: string, params?: readonly unknown[]): Promise<number>;
    stream<Row = Record<string, Data>>(sql: string, params?: readonly unknown[]): AsyncIterable<Row>;
    beginTransaction(): Promise<DatabaseClient>;
    commitTransaction(): Promise<void>;
    rollbackTransaction(): Promise<void>;
    release(): Promise<void>;
  }
  export const DatabaseAgent: Agent<DatabaseClient>;

  /** Paths are under the agent's root. */
  export interface FileStorageClient {
    simpleGet(path: string): Promise<Uint8Array<ArrayBuffer>>;
    stream(path: string): AsyncIterable<Uint8Array<ArrayBuffer>>;
    /** Gives the number of bytes written. */
    simplePut(
      path: string,
      content: string | Bytes | AsyncIterable<string | Bytes>,
      options?: { ensureDir?: boolean },
    ): Promise<number>;
    delete(path: string): Promise<void>;
    createDirAll(path: string): Promise<void>;
    list(path?: string): Promise<{ name: string; type: "file" | "directory" | "symbolicLink" }[]>;
  }
  export const FileStorageAgent: Agent<FileStorageClient>;

  export interface KafkaClient {
    /** Strings and bytes go as they are, and anything else as JSON. A tombstone's value is null. */
    send(
      topic: string,
      messages: { key?: unknown; value: unknown; headers?: Record<string, unknown> }[],
    ): Promise<void>;
  }
  export const KafkaAgent: Agent<KafkaClient>;

  export namespace Mail {
    class Mail {
      setSender(address: string, name?: string): this;
      setReplyTo(address: string, name?: string): this;
      /** Adds one. */
      setReceivers(address: string, name?: string): this;
      /** Adds one. */
      setCC(address: string, name?: string): this;
      /** Adds one. */
      setBCC(address: string, name?: string): this;
      setSubject(subject: string): this;
      setBody(text: string): this;
      setHtmlBody(html: string): this;
      addAttachment(filename: string, content: string | Bytes, contentType?: string): this;
    }
  }

  export interface MailClient {
    send(mail: Mail.Mail): Promise<{ messageId: string }>;
  }
  export const MailAgent: Agent<MailClient>;
}

declare module "@fstnetwork/loc-logic-sdk" {
  export * from "logicrail/sdk";
}

declare module "@fstnetwork/logic" {
  export * from "logicrail/sdk";
}

declare const DatabaseAgent: typeof import("logicrail/sdk").DatabaseAgent;
declare const EventAgent: typeof import("logicrail/sdk").EventAgent;
declare const FileStorageAgent: typeof import("logicrail/sdk").FileStorageAgent;
declare const HttpAgent: typeof import("logicrail/sdk").HttpAgent;
declare const KafkaAgent: typeof import("logicrail/sdk").KafkaAgent;
declare const LocalStorageAgent: typeof import("logicrail/sdk").LocalStorageAgent;
declare const LoggingAgent: typeof import("logicrail/sdk").LoggingAgent;
declare const LogicVariable: typeof import("logicrail/sdk").LogicVariable;
declare const Mail: typeof import("logicrail/sdk").Mail;
declare const MailAgent: typeof import("logicrail/sdk").MailAgent;
declare const ProcessAgent: typeof import("logicrail/sdk").ProcessAgent;
declare const ResultAgent: typeof import("logicrail/sdk").ResultAgent;
declare const SessionStorageAgent: typeof import("logicrail/sdk").SessionStorageAgent;
