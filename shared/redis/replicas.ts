// Holds back the reply to each write until a replica has it too, so that whatever a service has been told survives a
// failover. It covers every write, since each builds on the last: a worker's events, say, on its having taken the job.
//
// WAIT counts only what its own connection wrote. So a script that confirms an earlier write, such as a repeated
// idempotency key, must write something itself.

import { exists, hasFlag } from "@ioredis/commands";
import type { Command, Redis } from "ioredis";

/** WAIT holds up its connection, so it is sent in short pieces. */
const WAIT_MS = 100;
const PATIENCE_MS = 2_000;
/** How long a connection trusts what it last saw of its server's replicas. */
const TRUST_MS = 1_000;

export const NO_REPLICA = "No replica of Redis confirmed the write";

const isWrite = ({ name }: Command): boolean => name.startsWith("eval") || (exists(name) && hasFlag(name, "write"));

/** Of CLUSTER NODES: the replicas of the node that answered, but for those that a majority has found dead. */
function countLiveReplicas(nodes: string): number {
  const rows = nodes.split("\n").map((line) => {
    const [id, , flags = "", primary] = line.split(" ");
    return { id, flags: flags.split(","), primary };
  });
  const own = rows.find(({ flags }) => flags.includes("myself"))?.id;
  return rows.filter(({ primary, flags }) => primary === own && !flags.includes("fail")).length;
}

/** Whether writes must wait, from INFO replication and, in a cluster, CLUSTER NODES. `had` is the last answer. */
export function hasReplica(info: string, nodes: string | undefined, had: boolean): boolean {
  if (!/^role:master/m.test(info)) return true;
  const isOnline = /^slave\d+:.*state=online/m.test(info);
  if (nodes === undefined) return isOnline;
  if (countLiveReplicas(nodes) === 0) return false;
  // A replica that lives and has let go of this node may just have been promoted in its place.
  return isOnline || (had && !/^slave\d+:/m.test(info));
}

/** A command that a cluster redirects is sent through a second connection. */
const firstResolves = new WeakMap<Command, Command["resolve"]>();

export function waitForReplicas(server: Redis, { inCluster }: { inCluster: boolean }): void {
  let isReplicated = false;
  let isKnown = false;
  const trust = setTimeout(() => (isKnown = false), TRUST_MS).unref();
  server.on("close", () => (isKnown = false));

  async function look(): Promise<void> {
    const [info, nodes] = await Promise.all([
      server.info("replication"),
      inCluster ? server.cluster("NODES") : undefined,
    ]);
    isReplicated = hasReplica(info, nodes as string | undefined, isReplicated);
    isKnown = true;
    trust.refresh();
  }

  async function confirm(stream: Redis["stream"], giveUpAt: number): Promise<void> {
    next = undefined;
    if (server.stream !== stream) throw new Error(NO_REPLICA);
    if (!isKnown) await look();
    while (isReplicated && (await server.wait(1, WAIT_MS)) === 0) {
      await look();
      if (isReplicated && performance.now() > giveUpAt) throw new Error(NO_REPLICA);
    }
  }

  // One confirmation runs at a time, and all writes that are sent meanwhile share the next.
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  function hold(command: Command): void {
    const resolve = firstResolves.get(command) ?? command.resolve;
    firstResolves.set(command, resolve);
    if (!next) {
      const [{ stream }, giveUpAt] = [server, performance.now() + PATIENCE_MS];
      next = running.then(() => confirm(stream, giveUpAt));
      running = next.catch(() => {});
    }
    const confirmed = next;
    command.resolve = (reply) =>
      void confirmed.then(
        () => resolve(reply),
        ({ message }: Error) =>
          command.reject(new Error(message === NO_REPLICA ? message : `${NO_REPLICA} (${message})`)),
      );
  }

  const send = server.sendCommand.bind(server);
  server.sendCommand = (command, stream) => {
    if ((isReplicated || !isKnown) && server.status === "ready" && isWrite(command)) hold(command);
    return send(command, stream);
  };
}
