import { unescape as percentDecode } from "node:querystring";

const IS_ABSOLUTE = /^\s*(?:https?:|[a-z][a-z0-9+.-]*:\/\/|[/\\]{2})/i;
/** Servers differ in how often they decode a path, and in whether `\` and `;` end a segment. */
const CLIMBS = /[/\\]\.\.(?:[/\\;\0]|\s*$)/;
const DECODINGS = 3;

function climbs(path: string): boolean {
  let decoded = path;
  for (let times = 0; times < DECODINGS && decoded.includes("%"); times++) decoded = percentDecode(decoded);
  return CLIMBS.test(decoded);
}

const prefixOf = ({ pathname }: URL): string => (pathname.endsWith("/") ? pathname.slice(0, -1) : pathname);

export function isUnder(base: URL, url: URL): boolean {
  const { protocol, host, pathname, username, password } = url;
  if (protocol !== base.protocol || host !== base.host || username || password) return false;
  return `${pathname}/`.startsWith(`${prefixOf(base)}/`) && !climbs(pathname);
}

/** Where a path, or a whole URL, leads under an agent's URL. Undefined if it would leave it. */
export function urlUnder(base: URL, path: string): URL | undefined {
  let text = path;
  if (!IS_ABSOLUTE.test(path)) {
    const isBase = path === "" || path.startsWith("?");
    text = base.origin + (isBase ? base.pathname : prefixOf(base) + (path.startsWith("/") ? "" : "/")) + path;
  }
  const url = URL.parse(text);
  if (!url || !isUnder(base, url)) return undefined;
  // The agent's own query, which often holds a key, goes with each request.
  if (base.search && !url.search.includes(base.search.slice(1))) {
    url.search = url.search ? `${base.search}&${url.search.slice(1)}` : base.search;
  }
  return url;
}
