import { catalogKey } from "../redis/keys.ts";

/** Where each part of the catalog is kept. Values are JSON, or `pack`ed where that is said. */
export const KEYS = {
  /** Hash: `format`, a `version` that counts changes, and for each section a stamp that is new after each change. */
  state: catalogKey("state"),
  /** Set of the copies that a change waits for. */
  copies: catalogKey("copies"),
  /** Hash by project: `REVISION STAMP`. */
  current: catalogKey("current"),
  /** Set of trigger ids. */
  paused: catalogKey("paused"),
  /** Hash by `PROJECT/NAME`. */
  secrets: catalogKey("secrets"),
  /** Hash by the hash of a key's token. */
  apiKeys: catalogKey("keys"),
  /** Packed. A draft's release and the bundles that only drafts use expire. */
  release: (project: string, revision: number): string => catalogKey("release", project, revision),
  bundle: (hash: string): string => catalogKey("bundle", hash),

  // Only the control service reads the rest.

  /** List of a project's revisions, oldest first. */
  revisions: (project: string): string => catalogKey("revisions", project),
  /** Hash by revision, packed. */
  snapshots: (project: string): string => catalogKey("snapshots", project),
  /** Hash by content hash, packed. */
  files: (project: string): string => catalogKey("files", project),
  /** Hash: the revision that each folder last deployed or pulled. */
  folders: (project: string): string => catalogKey("folders", project),
  /** List, newest first. */
  builds: (project: string): string => catalogKey("builds", project),
  /** Hash: by `ID`, the highest revision of a logic or data process; by `ID/CONTENT`, the revision with that content. */
  numbers: catalogKey("numbers"),
  draftCount: catalogKey("draft-count"),
  /** Hashes by name, and by `NAME/REVISION`. */
  library: catalogKey("library"),
  libraryRevisions: catalogKey("library-revisions"),
  /** Hash by name. */
  users: catalogKey("users"),
  session: (hash: string): string => catalogKey("session", hash),
  signInLink: (hash: string): string => catalogKey("sign-in-link", hash),
  signInFailures: (hash: string): string => catalogKey("sign-in-failures", hash),
  /** Stream. */
  audit: catalogKey("audit"),
  /** Hash: the entries of actions that are under way. */
  auditBegun: catalogKey("audit-begun"),
};

export const secretField = (project: string, name: string): string => `${project}/${name}`;
