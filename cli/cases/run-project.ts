import { Readable } from "node:stream";
import { limits } from "../../shared/model/limits.ts";
import { Problem } from "../../shared/model/problem.ts";
import type { Bundle } from "../../shared/model/release.ts";
import { createSandbox } from "../../shared/sandbox/sandbox.ts";
import { requireAddons } from "../supervisor/requirements.ts";
import type { LibrarySources } from "./release.ts";
import type { Verdict } from "./run.ts";

const AT_ONCE = 8;

export interface TestOptions extends LibrarySources {
  /** A part of the name, file or data process of the cases to run. */
  match?: string;
}

/** Runs a project's cases in the sandbox that a worker uses. Throws a `Problem` if there are none, or they cannot run. */
export async function runProject(
  dir: string,
  options: TestOptions,
  onProgress: (label: string) => void,
): Promise<Verdict[]> {
  requireAddons(["isolated-vm"]);
  const bundles = new Map<string, Bundle>();
  // It takes longest to start, so the rest is loaded and built meanwhile.
  const sandbox = createSandbox({
    limits: limits.parse({}),
    bundle: async (hash) => bundles.get(hash) as Bundle,
    log: { warn() {}, error: console.error },
  });
  try {
    const [{ loadProject, projectFolder }, { projectProblem }, { loadCases }, { buildRelease }, { runCase }] =
      await Promise.all([
        import("../../shared/project/load.ts"),
        import("../../shared/project/diagnostic.ts"),
        import("./load.ts"),
        import("./release.ts"),
        import("./run.ts"),
      ]);
    const folder = projectFolder(dir);
    const project = loadProject(folder, process.env);
    const { cases: all, diagnostics } = loadCases(folder, project);
    if (diagnostics.length > 0) throw projectProblem(diagnostics);
    if (all.length === 0)
      throw new Problem(404, `There are no test cases in ${folder}. They go in files named *.test.yaml`);
    const wanted = options.match?.toLowerCase() ?? "";
    const cases = all.filter(({ name, file, process }) =>
      `${name}\n${file}\n${process}`.toLowerCase().includes(wanted),
    );
    if (cases.length === 0) throw new Problem(404, `None of the ${all.length} cases matches "${options.match}"`);

    const release = await buildRelease(project, folder, new Set(cases.map((each) => each.process)), options, bundles);
    const bench = { sandbox, release, processes: project.processes.map(({ name }) => name) };
    let started = 0;
    return await Readable.from(cases)
      .map(
        (each) => {
          onProgress(`Running case ${++started} of ${cases.length}: ${each.name}`);
          return runCase(each, bench);
        },
        { concurrency: AT_ONCE },
      )
      .toArray();
  } finally {
    await sandbox.close();
  }
}
