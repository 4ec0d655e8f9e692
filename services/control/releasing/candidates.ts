// The three ways in which a revision comes about: a folder that the CLI built, edits that are built here, and a rollback.

import { z } from "zod";
import type { Upgrade, upload } from "../../../shared/api/releases.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { Problem } from "../../../shared/model/problem.ts";
import { buildProject } from "../../../shared/project/build.ts";
import { PROJECT_FILE, projectProblem } from "../../../shared/project/diagnostic.ts";
import { contentHash } from "../../../shared/project/identity.ts";
import { type Project, parseProject } from "../../../shared/project/parse.ts";
import { isInsidePath } from "../../../shared/project/paths.ts";
import type { Environment } from "../../../shared/project/references.ts";
import { cleanText } from "../../../shared/project/text.ts";
import { memoryTree } from "../../../shared/project/tree.ts";
import type { Candidate } from "./prepare.ts";
import { fileOf, liveRevision, readRevision, readTexts, readVersion, type Stores, type Version } from "./store.ts";

const bundle = z.looseObject({
  style: z.string(),
  code: z.string(),
  sourceMap: z.string(),
  labels: z.array(z.string()),
});

const byHash = (texts: Iterable<string>): Map<string, string> =>
  new Map(Array.from(texts, (text) => [contentHash(text), text]));

/** The caller's role was checked for the project in the path, so the file must not name another. */
function parseAs(name: string, text: string | undefined, environment: Environment): Project {
  if (text === undefined) throw new Problem(400, `A project needs the file ${PROJECT_FILE}`);
  const project = parseProject(text, environment);
  if (project.project === name) return project;
  throw projectProblem([
    project.locate({ path: ["project"], message: `expected "${name}", the project that is being deployed` }),
  ]);
}

function readBundle(text: string): object {
  try {
    return bundle.parse(JSON.parse(text));
  } catch {
    throw new Problem(400, "body.bundles: expected the JSON of a bundle, as `logicrail deploy` builds it");
  }
}

export async function fromUpload(
  stores: Stores,
  name: string,
  body: z.output<typeof upload>,
  live: Version,
): Promise<Candidate> {
  const { files, builds, env, upgrade } = body;
  const stray = files.find(({ path }) => !isInsidePath(path.replace(/^(\.\.\/)+/, "")));
  if (stray) throw new Problem(400, `"${stray.path}" cannot be the path of a project's file`);
  const texts = byHash(body.texts);
  const stored = new Set(live.snapshot.files.map(({ hash }) => hash));
  const unsent = await readTexts(
    stores,
    name,
    files.filter(({ path, hash }) => !texts.has(hash) && (path === PROJECT_FILE || !stored.has(hash))),
  );
  const text = unsent.get(PROJECT_FILE) ?? texts.get(files.find(({ path }) => path === PROJECT_FILE)?.hash ?? "");
  const bundles = new Map(Array.from(byHash(body.bundles), ([hash, json]) => [hash, readBundle(json)]));
  return { project: parseAs(name, text, env), origin: "cli", files, builds, texts, bundles, upgrade };
}

export interface Edits {
  /** Null removes a file. */
  files: { path: string; text: string | null }[];
  upgrade: Upgrade;
}

/** `${env.NAME}` is filled with the values of the base revision, never with the server's own. */
export async function fromEdits(stores: Stores, base: Version, edits: Edits): Promise<Candidate> {
  const { snapshot, release } = base;
  const all = await readTexts(stores, release.project, snapshot.files);
  for (const { path, text } of edits.files) {
    if (text === null) all.delete(path);
    else all.set(path, cleanText(text).toWellFormed());
  }
  const inFile = [...all.keys()].find((path) =>
    [...path.matchAll(/\//g)].some(({ index }) => all.has(path.slice(0, index))),
  );
  if (inFile) throw new Problem(400, `The folder of ${inFile} has the name of a file`);

  const project = parseAs(release.project, all.get(PROJECT_FILE), snapshot.env);
  const { files, builds, bundles } = await buildProject(project, memoryTree(all), snapshot);
  for (const { path } of edits.files) if (all.has(path)) files.set(path, all.get(path) as string);
  const stored = new Set(snapshot.files.map(({ hash }) => hash));
  const hashed = Array.from(files, ([path, text]) => ({ path, text, hash: contentHash(text) }));
  const texts = new Map(hashed.filter(({ hash }) => !stored.has(hash)).map(({ hash, text }) => [hash, text]));
  return { project, origin: "studio", files: hashed, builds, texts, bundles, upgrade: edits.upgrade };
}

/** By default the one before the live revision, or before the one that it restored, so that repeating goes further back. */
async function revisionToRestore(stores: Stores, name: string, asked?: number): Promise<number> {
  if (asked !== undefined) return asked;
  const live = await readRevision(stores, name, liveRevision(stores, name));
  const revision = live ? (live.restores ?? live.revision) - 1 : await stores.redis.client.llen(KEYS.revisions(name));
  if (revision > 0) return revision;
  throw new Problem(live ? 409 : 404, `Project "${name}" has no earlier revision to go back to`);
}

export async function fromRevision(
  stores: Stores,
  name: string,
  asked?: number,
): Promise<{ candidate: Candidate; restores: number }> {
  const revision = await revisionToRestore(stores, name, asked);
  const { snapshot } = await readVersion(stores, name, revision);
  const { origin = "cli", restores = revision } = (await readRevision(stores, name, revision)) ?? {};
  const texts = await readTexts(stores, name, [fileOf(snapshot, PROJECT_FILE)]);
  const project = parseAs(name, texts.get(PROJECT_FILE), snapshot.env);
  return {
    restores,
    candidate: { ...snapshot, project, origin, texts: new Map(), bundles: new Map(), upgrade: "none" },
  };
}
