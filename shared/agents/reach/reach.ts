import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { Socket } from "node:net";
import { settingName } from "../../model/setting-name.ts";
import type { RedisStore } from "../../redis/store.ts";
import type { Settings } from "../../service/settings.ts";
import { failure } from "../error.ts";
import { GuardedSocket } from "./guarded-socket.ts";
import { localAddresses, watchServers } from "./own-servers.ts";
import { type AddressRule, parseHostAndPort, whyForbidden, withoutBrackets } from "./rule.ts";

/** The address rule, applied to the very addresses that are then connected to, so a name cannot change in between. */
export interface Reach {
  /** Rejects with the code `ADDRESS_FORBIDDEN` if any address of `host` is forbidden. */
  resolve(host: string, port: number): Promise<LookupAddress[]>;
  /** For a driver that calls `connect` itself. The socket then fails like `resolve`. */
  socket(): Socket;
  /** Such a socket, already connecting. */
  connect(host: string, port: number): Socket;
}

async function addressesOf(host: string): Promise<string[]> {
  if (host.includes("/")) return [host];
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

export function createReach(context: { settings: Settings; redis: RedisStore }): Reach {
  const { allowAddresses, denyAddresses } = context.settings;
  const namedServers = watchServers(context);

  async function ruleFor(port: number): Promise<AddressRule> {
    const servers = (await namedServers()).filter((server) => server.port === port);
    const [own, denied] = await Promise.all([
      Promise.all(servers.map(async ({ what, host }) => ({ what, port, addresses: await addressesOf(host) }))),
      Promise.all(
        denyAddresses.map(parseHostAndPort).map(async (each) => ({ ...each, ranges: await addressesOf(each.host) })),
      ),
    ]);
    return { own, local: own.length > 0 ? localAddresses() : [], allowed: allowAddresses, denied };
  }

  // A burst of new connections shares one look-up.
  const resolving = new Map<string, Promise<LookupAddress[]>>();

  async function check(host: string, port: number): Promise<LookupAddress[]> {
    const name = withoutBrackets(host);
    const [addresses, rule] = await Promise.all([lookup(name, { all: true }), ruleFor(port)]);
    for (const { address } of addresses) {
      const what = whyForbidden({ host: name, address, port }, rule);
      const advice = `an operator can allow it in ${settingName("allowAddresses")}`;
      if (what) throw failure("ADDRESS_FORBIDDEN", `${host}:${port} is ${what}; ${advice}`);
    }
    return addresses;
  }

  function resolve(host: string, port: number): Promise<LookupAddress[]> {
    const key = `${host}:${port}`;
    const checked = resolving.get(key) ?? check(host, port).finally(() => resolving.delete(key));
    resolving.set(key, checked);
    return checked;
  }

  return {
    resolve,
    socket: () => new GuardedSocket(resolve),
    connect: (host, port) => new GuardedSocket(resolve).connect(port, host),
  };
}
