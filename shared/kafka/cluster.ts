import type { Reach } from "../agents/reach/reach.ts";
import { parseHostAndPort } from "../agents/reach/rule.ts";
import type { ResolvedAgent } from "../agents/resolve.ts";
import { type TlsOptions, tlsOptionsOf } from "../agents/tls.ts";

const DEFAULT_PORT = 9092;

/** How to reach an agent's brokers. */
export interface Cluster {
  brokers: string[];
  tls: TlsOptions | undefined;
  sasl: ResolvedAgent<"kafka">["config"]["sasl"];
  reach: Reach;
}

/** Throws if the configuration cannot work. It loads no driver. */
export function clusterOf({ config }: ResolvedAgent<"kafka">, reach: Reach): Cluster {
  // Providers hand out their brokers as one string with commas, some with the listener's protocol in front.
  const given = config.brokers.flatMap((each) => each.split(",")).map((each) => each.trim());
  const brokers = given.filter(Boolean).map((broker) => {
    const [, protocol = "", address = ""] = /^(?:(\w+):\/\/)?(.*)$/s.exec(broker) ?? [];
    const { host, port = DEFAULT_PORT } = parseHostAndPort(address);
    if (!/^[\w.-]+$/.test(host) || port < 1 || port > 65_535) {
      throw new Error(`a broker is HOST:PORT, with a name or an IPv4 address; got ${JSON.stringify(broker)}`);
    }
    if (/ssl/i.test(protocol) && !config.tls) throw new Error(`${protocol}:// needs \`tls: true\``);
    return `${host}:${port}`;
  });
  if (brokers.length === 0) throw new Error("brokers needs at least one HOST:PORT");
  const tls = config.tls ? tlsOptionsOf(config.tls === true ? {} : config.tls) : undefined;
  return { brokers, tls, sasl: config.sasl, reach };
}
