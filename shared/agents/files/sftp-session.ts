import ssh2 from "ssh2";
import { failure } from "../error.ts";
import { CONNECT_TIMEOUT_MS } from "../reach/guarded-socket.ts";
import type { Reach } from "../reach/reach.ts";
import type { ResolvedAgent } from "../resolve.ts";
import type { ServerUrl } from "../server-url.ts";
import { fingerprintOf } from "./host-key.ts";

/** A server shows one key, of the first kind that both sides know. If that is not the pinned one, the next is tried. */
const KEY_KINDS: ssh2.ServerHostKeyAlgorithm[][] = [
  ["ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
];
const KEEP_ALIVE_MS = 10_000;

type Done<Value> = (error?: Error | null, value?: Value) => void;

/** One SSH connection, on which any number of requests may be in flight. */
export interface SftpSession {
  /** Makes a request. Its error's code is the protocol's, such as `NO_SUCH_FILE`. */
  ask<Value = void>(request: (sftp: ssh2.SFTPWrapper, done: Done<Value>) => void): Promise<Value>;
  closed: Promise<void>;
  close(): void;
}

type Config = ResolvedAgent<"files">["config"];

const STATUS_NAMES = new Map<unknown, string>(
  Object.entries(ssh2.utils.sftp.STATUS_CODE).map(([name, code]) => [code, name]),
);

function named(error: Error & { code?: unknown }): Error {
  return typeof error.code === "number" ? failure(STATUS_NAMES.get(error.code) ?? "FAILURE", error.message) : error;
}

function attempt(server: ServerUrl, config: Config, more: ssh2.ConnectConfig, reach: Reach): Promise<SftpSession> {
  const client = new ssh2.Client();
  const socket = reach.connect(server.host, server.port);
  const waiting = new Set<(error: Error) => void>();
  let isOpen = true;
  const lost = (): Error => failure("CONNECTION_LOST", "the SSH connection was closed");
  const closed = new Promise<void>((resolve) => {
    socket.once("close", () => {
      isOpen = false;
      for (const fail of waiting) fail(lost());
      resolve();
    });
  });
  const sessionOf = (sftp: ssh2.SFTPWrapper): SftpSession => ({
    ask: (request) =>
      new Promise((resolve, reject) => {
        if (!isOpen) throw lost();
        request(sftp, (error, value) => {
          waiting.delete(reject);
          if (error) reject(named(error));
          else resolve(value as never);
        });
        waiting.add(reject);
      }),
    closed,
    close: () => void socket.destroy(),
  });

  return new Promise<SftpSession>((resolve, reject) => {
    void closed.then(() => reject(lost()));
    client.on("error", (error) => {
      const isRefused = error.level === "client-authentication";
      reject(isRefused ? failure("AUTHENTICATION_FAILED", "the server refused the user's key or password") : error);
      socket.destroy();
    });
    client.on("keyboard-interactive", (_name, _text, _language, prompts, answer) =>
      answer(prompts.map(() => server.password ?? "")),
    );
    client.on("ready", () =>
      client.sftp((error, sftp) => {
        if (error) return reject(error);
        resolve(sessionOf(sftp.on("error", () => socket.destroy()).on("close", () => socket.destroy())));
      }),
    );
    client.connect({
      sock: socket,
      username: server.username,
      password: server.password,
      tryKeyboard: server.password !== undefined,
      privateKey: config.privateKey && `${config.privateKey.replaceAll("\r", "").trim()}\n`,
      passphrase: config.passphrase,
      readyTimeout: 2 * CONNECT_TIMEOUT_MS,
      keepaliveInterval: KEEP_ALIVE_MS,
      ...more,
    });
  }).catch((error) => {
    socket.on("error", () => {}).destroy();
    throw error;
  });
}

export async function openSftpSession(
  server: ServerUrl,
  config: Config,
  hostKeys: string[],
  reach: Reach,
): Promise<SftpSession> {
  const shown = new Set<string>();
  for (const index of KEY_KINDS.keys()) {
    let isTrusted = false;
    function hostVerifier(key: Buffer): boolean {
      isTrusted = hostKeys.includes(fingerprintOf(key));
      shown.add(fingerprintOf(key));
      return isTrusted;
    }
    try {
      return await attempt(
        server,
        config,
        { hostVerifier, algorithms: { serverHostKey: KEY_KINDS.slice(index).flat() } },
        reach,
      );
    } catch (error) {
      if (isTrusted || shown.size === 0) throw error;
    }
  }
  throw failure(
    "HOST_KEY_MISMATCH",
    `the server's host key is not the agent's hostKey; it showed ${[...shown].join(" and ")}`,
  );
}
