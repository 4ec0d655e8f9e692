import { type BuildOptions, type BuildResult, build, stop } from "esbuild";

const KEEP_MS = 2000;

let builds = 0;
let stopTimer: NodeJS.Timeout | undefined;

/** esbuild's `build`. Its helper process takes about 25 MB, so it is ended soon after the last build. */
export async function runEsbuild(options: BuildOptions): Promise<BuildResult<{ write: false; metafile: true }>> {
  builds++;
  clearTimeout(stopTimer);
  try {
    return await build<{ write: false; metafile: true }>({
      ...options,
      // Nothing is written, and no tsconfig.json that happens to lie above the files changes the output.
      ...{ outdir: ".", write: false, metafile: true, tsconfigRaw: {} },
      ...{ bundle: true, target: "es2024", legalComments: "none", logLevel: "silent" },
    });
  } finally {
    if (--builds === 0) stopTimer = setTimeout(stop, KEEP_MS).unref();
  }
}
