import type { LookupAddress } from "node:dns";
import { type LookupFunction, Socket } from "node:net";
import { failure } from "../error.ts";
import { withoutBrackets } from "./rule.ts";

export const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

type Resolve = (host: string, port: number) => Promise<LookupAddress[]>;

/** A TCP socket that connects only to the addresses that `resolve` gives. It has no way to a Unix socket. */
export class GuardedSocket extends Socket {
  readonly #resolve: Resolve;

  constructor(resolve: Resolve) {
    super();
    this.#resolve = resolve;
  }

  /** Takes `(port, host)` or `({ port, host }, listener)`. */
  override connect(first: unknown, second?: unknown): this {
    const { host, port } = (typeof first === "object" ? first : { port: first, host: second }) as {
      host: string;
      port: number;
    };
    if (typeof second === "function") this.once("connect", second as () => void);
    const lookup: LookupFunction = (_host, _options, done) =>
      this.#resolve(host, port).then(
        (addresses) => done(null, addresses),
        (error) => done(error, []),
      );
    // Node skips `lookup` for a host that is an address, so it is given a name. TLS verifies `_host` if told no other.
    super.connect({ host: "agent.invalid", port, lookup, autoSelectFamily: true });
    Object.assign(this, { _host: withoutBrackets(host) });

    const timer = setTimeout(() => {
      this.destroy(failure("ETIMEDOUT", `${host}:${port} took no connection within ${CONNECT_TIMEOUT_MS / 1000}s`));
    }, CONNECT_TIMEOUT_MS);
    const stopTimer = (): void => clearTimeout(timer);
    return this.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS).once("connect", stopTimer).once("close", stopTimer);
  }
}
