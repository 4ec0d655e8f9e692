import { isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { isLoopback, withoutBrackets } from "./reach/rule.ts";

export interface ServerUrl {
  url: URL;
  scheme: string;
  host: string;
  port: number;
  /** Decoded, as are the credentials. */
  path: string;
  username: string | undefined;
  password: string | undefined;
  /** Traffic to it never leaves this machine, so it needs no TLS. */
  isLoopback: boolean;
}

interface UrlForm {
  /** Each accepted scheme, with its default port. */
  schemes: Record<string, number>;
  /** The accepted query parameters. Without the list, any will do. */
  parameters?: string[];
  key?: string;
}

/** Reads an agent's URL. Errors do not quote it, since a URL that is written wrongly hides its password from redaction. */
export function parseServerUrl(
  config: { url: string; username?: string; password?: string },
  { schemes, parameters, key = "url" }: UrlForm,
): ServerUrl {
  const url = URL.parse(config.url);
  const scheme = url?.protocol.slice(0, -1) ?? "";
  if (!url?.hostname || !Object.hasOwn(schemes, scheme) || url.hash) {
    const starts = Object.keys(schemes).map((each) => `${each}://HOST`);
    throw new Error(`${key} must start with ${starts.join(" or ")}, with any / ? # or @ in a password percent-encoded`);
  }
  for (const name of url.searchParams.keys()) {
    if (!parameters || parameters.includes(name)) continue;
    throw new Error(`${key} has the parameter "${name}"; it takes ${parameters.join(", ") || "none"}`);
  }
  const host = withoutBrackets(url.hostname);
  return {
    url,
    scheme,
    host,
    port: Number(url.port) || (schemes[scheme] as number),
    path: percentDecode(url.pathname),
    username: config.username ?? (percentDecode(url.username) || undefined),
    password: config.password ?? (percentDecode(url.password) || undefined),
    isLoopback: host === "localhost" || (isIP(host) > 0 && isLoopback(host)),
  };
}
