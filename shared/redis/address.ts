import { readFileSync } from "node:fs";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import type { RedisOptions } from "ioredis";
import { Problem } from "../model/problem.ts";
import { settingName } from "../model/setting-name.ts";

const TLS_FILES = ["ca", "cert", "key"];
const PARAMETERS = ["addr", ...TLS_FILES];

export interface RedisAddress {
  /** The server, or the nodes through which a cluster is found. */
  seeds: Pick<RedisOptions, "host" | "port" | "path">[];
  /** What every connection needs. */
  access: Pick<RedisOptions, "username" | "password" | "db" | "tls">;
}

// No message repeats the URL, which holds the password.
const refusal = (reason: string): Problem => new Problem(400, `${settingName("redisUrl")} ${reason}.`);

function seedOf(url: URL | null): { host: string; port: number } {
  if (!url?.hostname) throw refusal("has an `addr` that is not HOST:PORT");
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port) || 6379 };
}

function tlsOf({ searchParams }: URL, name: string): ConnectionOptions {
  const files = TLS_FILES.filter((file) => searchParams.has(file)).map((file) => {
    try {
      return [file, readFileSync(searchParams.get(file) as string)];
    } catch (error) {
      throw refusal(`names a \`${file}\` file that cannot be read (${(error as Error).message})`);
    }
  });
  return {
    ...Object.fromEntries(files),
    // A cluster often names its nodes by address, while their certificates have only the name in the URL.
    checkServerIdentity: (host, certificate) =>
      checkServerIdentity(host, certificate) && checkServerIdentity(name, certificate),
  };
}

/** Reads `redis[s]://USER:PASSWORD@HOST:PORT/DB?addr=HOST:PORT&ca=FILE&cert=FILE&key=FILE`, or a socket's path. */
export function parseRedisAddress(given: string): RedisAddress {
  const text = given.trim();
  if (text.startsWith("/")) return { seeds: [{ path: text }], access: {} };
  const url = URL.parse(text);
  const encoding = "percent-encode any of / ? # % in the password";
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*$/.test(url.pathname) || url.hash)
    throw refusal(`must be redis://HOST:PORT, rediss://HOST:PORT or the path of a Unix socket; ${encoding}`);
  const names = [...url.searchParams.keys()];
  if (names.some((name) => !PARAMETERS.includes(name)))
    throw refusal(`takes only the parameters ${PARAMETERS.join(", ")}; ${encoding}`);
  const isSecure = url.protocol === "rediss:";
  if (!isSecure && names.some((name) => TLS_FILES.includes(name)))
    throw refusal("names a TLS file, so it must start with rediss://");

  const decode = (part: string): string | undefined => {
    try {
      return decodeURIComponent(part) || undefined;
    } catch {
      throw refusal(`has a % that starts no escape; ${encoding}`);
    }
  };
  const first = seedOf(url);
  return {
    seeds: [first, ...url.searchParams.getAll("addr").map((addr) => seedOf(URL.parse(`redis://${addr}`)))],
    access: {
      username: decode(url.username),
      password: decode(url.password),
      db: Number(url.pathname.slice(1)),
      tls: isSecure ? tlsOf(url, first.host) : undefined,
    },
  };
}
