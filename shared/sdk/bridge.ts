/** The way out of the isolate for one agent in one task. A call is made in the name of the logic that is running. */
export interface Bridge {
  /**
   * Becomes a `HostCall` whose `json` is the JSON of `value`, and gives the reply with its `json` parsed. The host's
   * rejection is thrown with the same `name`, `message` and plain properties. The next logic starts only once every
   * call has been answered.
   */
  call<Reply = unknown>(
    method: string,
    value: unknown,
    bytes?: Uint8Array,
  ): Promise<{ value: Reply; bytes: Uint8Array }>;
}

/**
 * The default export of `shared/agents/NAME/isolate.ts`, which gives that agent's members of the SDK. The file is
 * bundled with its imports, and evaluated afresh in each task that uses one of those members, so its state is the task's.
 * It may use the globals that logic has, and nothing from Node.
 */
export type IsolateHalf = (bridge: Bridge) => object;
