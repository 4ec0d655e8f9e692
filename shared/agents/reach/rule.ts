import { BlockList, isIPv6 } from "node:net";

/** Where one of the platform's own servers listens. */
export interface OwnServer {
  /** Such as "Redis". */
  what: string;
  addresses: string[];
  port: number;
}

export interface AddressRule {
  own: OwnServer[];
  /** This machine's addresses besides loopback. A server on any of them may answer on all of them. */
  local: string[];
  /** The operator's exceptions: `host`, `host:port` or `[v6]:port`, with a name or an address as host. */
  allowed: string[];
  /** Addresses or ranges such as `10.0.0.0/8` that the operator forbids, on one port or on all. */
  denied: { ranges: string[]; port?: number }[];
}

/** An address about to be connected to, and the host name that led to it. */
export interface Destination {
  host: string;
  address: string;
  port: number;
}

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** An IPv4 range also holds the IPv6 addresses that lead to it: mapped, compatible, NAT64 and 6to4. */
function rangesOf(ranges: string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", bits] = range.split("/");
    const family = familyOf(address);
    const prefix = Number(bits ?? (family === "ipv4" ? 32 : 128));
    list.addSubnet(address, prefix, family);
    if (family === "ipv6") continue;
    for (const start of ["::", "64:ff9b::"]) list.addSubnet(start + address, 96 + prefix, "ipv6");
    const digits = Buffer.from(address.split(".").map(Number)).toString("hex");
    list.addSubnet(`2002:${digits.slice(0, 4)}:${digits.slice(4)}::`, 16 + prefix, "ipv6");
  }
  return (address) => list.check(address, familyOf(address));
}

/** With the clouds' instance metadata services that lie outside the link-local ranges. */
const isLinkLocal = rangesOf(["169.254.0.0/16", "fe80::/10", "fd00:ec2::/32", "fd20:ce::254", "100.100.100.200"]);
export const isLoopback = rangesOf(["127.0.0.0/8", "0.0.0.0/8", "::1", "::"]);

export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

/** Reads `host`, `host:port`, an IPv6 address, or `[v6]:port`. */
export function parseHostAndPort(text: string): { host: string; port?: number } {
  const [, host = text, port] = (!isIPv6(text) && /^(.*):(\d+)$/.exec(text)) || [];
  return { host: withoutBrackets(host).toLowerCase(), port: port ? Number(port) : undefined };
}

const withoutZone = (address: string): string => address.replace(/%.*/, "");

/** What the destination is, if agents may not reach it. */
export function whyForbidden(
  destination: Destination,
  { own, local, allowed, denied }: AddressRule,
): string | undefined {
  const address = withoutZone(destination.address);
  const names = [destination.host.toLowerCase(), address];
  const isAllowed = allowed
    .map(parseHostAndPort)
    .some(({ host, port = destination.port }) => port === destination.port && names.includes(host));
  if (isAllowed) return undefined;
  if (isLinkLocal(address)) return "a link-local or instance metadata address";
  if (denied.some(({ ranges, port = destination.port }) => port === destination.port && rangesOf(ranges)(address))) {
    return "an address that the operator denies to agents";
  }

  const isHere = (each: string): boolean => isLoopback(each) || rangesOf(local)(each);
  const server = own.find(
    ({ addresses, port }) =>
      port === destination.port &&
      (rangesOf(addresses.map(withoutZone))(address) || (isHere(address) && addresses.some(isHere))),
  );
  return server && `Logicrail's own ${server.what}`;
}
