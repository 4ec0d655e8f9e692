import type { Bundle, Release } from "../model/release.ts";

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
  /** Any revision that was ever deployed, also of a project that is gone. Cached. */
  release(project: string, revision: number): Promise<Release>;
  bundle(hash: string): Promise<Bundle>;
  isPaused(triggerId: string): boolean;
  findKey(token: string): RouteKey | undefined;
  /** A project's secrets by name, still encrypted. It is a new map only after one of them changed. */
  sealedSecrets(project: string): ReadonlyMap<string, string>;
  /** Listeners run before the change is acknowledged. */
  onChange(listener: () => void): void;
  close(): Promise<void>;
}
