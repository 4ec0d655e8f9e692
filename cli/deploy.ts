import { realpathSync } from "node:fs";
import { hostname } from "node:os";
import type { Deployment, Manifest, Preview, Upload } from "../shared/api/releases.ts";
import { Problem } from "../shared/model/problem.ts";
import { buildProject } from "../shared/project/build.ts";
import { diagnosticsOf, PROJECT_FILE } from "../shared/project/diagnostic.ts";
import { contentHash } from "../shared/project/identity.ts";
import { projectFolder } from "../shared/project/load.ts";
import { type Project, parseProject } from "../shared/project/parse.ts";
import type { Environment } from "../shared/project/references.ts";
import { folderTree, type Tree } from "../shared/project/tree.ts";
import { type Api, path } from "./api.ts";
import { commitOf, descendsFrom } from "./git.ts";

export interface DeployOptions extends Pick<Upload, "message" | "upgrade" | "force" | "baseRevision"> {
  api: Api;
  dir?: string;
  /** Fills `${env.NAME}`. By default, this process's. */
  environment?: Environment;
  onProgress?(label: string): void;
  /** Gets the paths of the files that the build read. */
  onBuilt?(files: string[]): void;
}

export const folderId = (folder: string): string => contentHash(`${hostname()} ${realpathSync(folder)}`);

/** What is deployed, or undefined if nothing is. */
function readManifest(api: Api, project: string): Promise<Manifest | undefined> {
  return api.get<Manifest>(path`/projects/${project}/files`).catch((error) => {
    if (error instanceof Problem && error.status === 404) return undefined;
    throw error;
  });
}

/** Builds what differs from the live revision, and leaves out of the upload what the server has. */
async function uploadOf(project: Project, tree: Tree, folder: string, options: DeployOptions): Promise<Upload> {
  const { api, message, upgrade, force, baseRevision, onProgress } = options;
  const live = await readManifest(api, project.project);
  const last = live?.lastFolder;
  const checkout = Promise.all([commitOf(folder), last?.commit !== undefined && descendsFrom(folder, last.commit)]);
  onProgress?.(`Building ${project.project}`);
  const built = await buildProject(project, tree, live);
  options.onBuilt?.([...built.files.keys()]);
  const stored = new Set([
    ...(live?.files ?? []).map(({ hash }) => hash),
    ...(live?.builds ?? []).map(({ bundle }) => bundle),
  ]);
  const files = Array.from(built.files, ([path, text]) => ({ path, text, hash: contentHash(text) }));
  const [commit, holdsLast] = await checkout;
  return {
    files: files.map(({ path, hash }) => ({ path, hash })),
    builds: built.builds,
    texts: files.filter(({ hash }) => !stored.has(hash)).map(({ text }) => text),
    bundles: [...built.bundles].filter(([hash]) => !stored.has(hash)).map(([, bundle]) => JSON.stringify(bundle)),
    env: project.env,
    folder: folderId(folder),
    baseRevision: baseRevision ?? (holdsLast ? last?.revision : undefined),
    ...{ commit, message, upgrade, force },
  };
}

function openFolder({ dir, environment = process.env }: DeployOptions): [Project, Tree, string] {
  const folder = projectFolder(dir);
  const tree = folderTree(folder);
  return [parseProject(tree.read(PROJECT_FILE) ?? "", environment), tree, folder];
}

/**
 * Throws a `Problem`: 422 with `diagnostics` for a project with faults, and 409 if edits made elsewhere would be lost.
 * It has `refusedByServer` if the folder itself is sound.
 */
export async function deployFolder(options: DeployOptions): Promise<Deployment> {
  const { api, onProgress } = options;
  const [project, tree, folder] = openFolder(options);
  const base = path`/projects/${project.project}`;
  const body = await uploadOf(project, tree, folder, options).catch(async (error) => {
    // The build's errors matter more than whether the server could keep them.
    await api.post(`${base}/builds`, { body: { diagnostics: diagnosticsOf(error) } }).catch(() => {});
    throw error;
  });
  onProgress?.(`Deploying ${project.project}`);
  return api.post<Deployment>(`${base}/deploy`, { body }).catch((error) => {
    throw error instanceof Problem
      ? new Problem(error.status, error.message, { ...error.extra, refusedByServer: true })
      : error;
  });
}

export async function previewFolder(options: DeployOptions): Promise<Preview> {
  const [project, tree, folder] = openFolder(options);
  return options.api.post(path`/projects/${project.project}/preview`, {
    body: await uploadOf(project, tree, folder, options),
  });
}
