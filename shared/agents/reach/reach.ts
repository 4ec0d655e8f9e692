import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { connect, type LookupFunction, type Socket } from "node:net";
import { settingName } from "../../model/setting-name.ts";
import type { RedisStore } from "../../redis/store.ts";
import type { Settings } from "../../service/settings.ts";
import { localAddresses, watchServers } from "./own-servers.ts";
import { type OwnServer, whyForbidden, withoutBrackets } from "./rule.ts";

/** Node skips `lookup` for a host that is an address, so sockets are given this name in place of the real host. */
const STAND_IN_HOST = "agent.invalid";
const KEEP_ALIVE_MS = 30_000;

export const CONNECT_TIMEOUT_MS = 10_000;

/** The address rule, applied to the very addresses that are then connected to, so a name cannot change in between. */
export interface Reach {
  /** Rejects with the code `ADDRESS_FORBIDDEN` if any address of `host` is forbidden. */
  resolve(host: string, port: number): Promise<LookupAddress[]>;
  /** A socket that is connecting, and fails like `resolve`. TLS over it must be told the `host` to verify. */
  connect(host: string, port: number): Socket;
}

export function createReach(context: { settings: Settings; redis: RedisStore }): Reach {
  const namedServers = watchServers(context);
  const allowed = context.settings.allowAddresses;

  async function ownServersOn(port: number): Promise<OwnServer[]> {
    const servers = (await namedServers()).filter((server) => server.port === port);
    return Promise.all(
      servers.map(async ({ what, host }) => {
        const found = await lookup(host, { all: true }).catch(() => []);
        return { what, port, addresses: found.map(({ address }) => address) };
      }),
    );
  }

  async function resolve(host: string, port: number): Promise<LookupAddress[]> {
    const name = withoutBrackets(host);
    const [addresses, own] = await Promise.all([lookup(name, { all: true }), ownServersOn(port)]);
    const rule = { own, local: own.length > 0 ? localAddresses() : [], allowed };
    for (const { address } of addresses) {
      const what = whyForbidden({ host: name, address, port }, rule);
      if (!what) continue;
      const message = `${host}:${port} is ${what}; an operator can allow it in ${settingName("allowAddresses")}`;
      throw Object.assign(new Error(message), { code: "ADDRESS_FORBIDDEN" });
    }
    return addresses;
  }

  return {
    resolve,
    connect(host, port) {
      const checked: LookupFunction = (_host, _options, done) =>
        resolve(host, port).then(
          (addresses) => done(null, addresses),
          (error) => done(error, []),
        );
      const socket = connect({ host: STAND_IN_HOST, port, lookup: checked, autoSelectFamily: true, noDelay: true });
      const timer = setTimeout(() => {
        const message = `${host}:${port} did not accept a connection within ${CONNECT_TIMEOUT_MS / 1000}s`;
        socket.destroy(Object.assign(new Error(message), { code: "ETIMEDOUT" }));
      }, CONNECT_TIMEOUT_MS);
      const stopTimer = (): void => clearTimeout(timer);
      return socket.setKeepAlive(true, KEEP_ALIVE_MS).once("connect", stopTimer).once("close", stopTimer);
    },
  };
}
