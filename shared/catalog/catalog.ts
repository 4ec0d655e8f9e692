import type { Bundle, Release } from "../model/release.ts";
import type { RedisArgument } from "../redis/store.ts";

/** Parts of the catalog that change independently. Pauses belong to `releases`. */
export type Section = "releases" | "keys" | "secrets" | "users";

/** Adds a Redis command on one catalog key to a change. */
export type Write = (command: string, key: string, ...args: RedisArgument[]) => void;

/** An API key that a gateway may accept. */
export interface RouteKey {
  id: string;
  /** Whether it opens that route now: its scope covers it, and it has not expired. */
  opens(project: string, trigger: string): boolean;
}

/** Each process's copy of what is deployed. A change is in every copy by the time the call that made it returns. */
export interface Catalog {
  /** The current revision of each project. A release that has not changed stays the same object. */
  releases(): ReadonlyMap<string, Release>;
  /** Any revision that was ever deployed, also of a project that is gone, or a draft that has not expired. Cached. */
  release(project: string, revision: number): Promise<Release>;
  bundle(hash: string): Promise<Bundle>;
  isPaused(triggerId: string): boolean;
  findKey(token: string): RouteKey | undefined;
  /** A project's secrets by name, still encrypted. It is a new map only after one of them changed. */
  sealedSecrets(project: string): ReadonlyMap<string, string>;
  setPaused(triggerId: string, paused: boolean): Promise<void>;
  setSecret(project: string, name: string, sealed: string): Promise<void>;
  /** False if there was no such secret. */
  deleteSecret(project: string, name: string): Promise<boolean>;
  /**
   * Makes all of `decide`'s writes or none. This copy is up to date when `decide` starts, and `decide` runs again if
   * another process changed the section meanwhile, so what it read still holds when its writes are made.
   */
  change<Result>(section: Section, decide: (write: Write) => Promise<Result>): Promise<Result>;
  /** Listeners run before the change is acknowledged. */
  onChange(listener: () => void): void;
  close(): Promise<void>;
}
