import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Manifest } from "../../shared/api/releases.ts";
import type { Bundle } from "../../shared/model/release.ts";
import { type BuiltProject, buildProject } from "../../shared/project/build.ts";
import { contentHash } from "../../shared/project/identity.ts";
import type { Project } from "../../shared/project/parse.ts";
import { folderTree } from "../../shared/project/tree.ts";

type Cache = Pick<Manifest, "files" | "builds"> & { bundles: Record<string, Bundle> };

function readCache(file: string): Cache | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

/** Bundling packages takes most of a test run, so a project that has any keeps its last build beside them. */
export async function buildWithCache(project: Project, folder: string): Promise<BuiltProject> {
  const file = join(folder, "node_modules", ".cache", "logicrail.json");
  const cache = readCache(file);
  const built = await buildProject(project, folderTree(folder), cache);
  const bundles = new Map(
    built.builds.map(({ bundle }) => [bundle, (built.bundles.get(bundle) ?? cache?.bundles[bundle]) as Bundle]),
  );
  if (built.bundles.size > 0 && existsSync(join(folder, "node_modules"))) {
    const files = Array.from(built.files, ([path, text]) => ({
      path,
      hash: contentHash(text),
      origin: "cli" as const,
    }));
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        file,
        JSON.stringify({ files, builds: built.builds, bundles: Object.fromEntries(bundles) } satisfies Cache),
      );
    } catch {
      // The folder is read-only.
    }
  }
  return { ...built, bundles };
}
