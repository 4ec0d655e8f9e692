import { dirname, resolve } from "node:path";
import { Problem } from "../../shared/model/problem.ts";
import { projectFolder } from "../../shared/project/load.ts";
import { isPackagePath } from "../../shared/project/paths.ts";
import type { Api } from "../api.ts";
import { milliseconds } from "../commands/history/format.ts";
import { deployFolder } from "../deploy.ts";
import { describeDeployment } from "../describe-deployment.ts";
import { EXIT, exitCodeOf } from "../exit.ts";
import { json, paint, remark, safeLines } from "../output.ts";
import { describeExecution, tailProject } from "./tail.ts";
import { changesUnder } from "./watch.ts";

/** Deploys the folder now and after each save, and shows the project's executions. It ends only by throwing. */
export async function dev(api: Api, dir: string, options: { json?: boolean }): Promise<void> {
  const folder = projectFolder(dir);
  const show = (type: string, value: object, text: () => string): void =>
    console.log(options.json ? json({ type, ...value }, 0) : text());
  const imported = new Set<string>();
  const tailed = new Set<string>();
  const ended = Promise.withResolvers<void>();
  let last: "none" | "failed" | "deployed" = "none";

  function onBuilt(files: string[]): void {
    for (const file of files) if (!isPackagePath(file)) imported.add(dirname(resolve(folder, file)));
  }

  async function redeploy(): Promise<void> {
    const startedAt = performance.now();
    // The project's own library logic is being edited too, so its pins follow.
    const deployment = await deployFolder({ api, dir: folder, message: "logicrail dev", upgrade: "own", onBuilt });
    const durationMs = Math.round(performance.now() - startedAt);
    if (!tailed.has(deployment.project)) {
      const tail = await tailProject(api, deployment.project, (each) =>
        show("execution", each, () => describeExecution(each)),
      );
      tailed.add(deployment.project);
      tail().catch(ended.reject);
    }
    if (!deployment.changed && last === "deployed") return;
    show("deploy", { ...deployment, durationMs }, () =>
      describeDeployment(deployment, api.url).replace(/$/m, ` ${paint("dim", `(${milliseconds(durationMs)})`)}`),
    );
  }

  async function keepDeploying(): Promise<void> {
    for await (const _change of changesUnder(folder, imported)) {
      const isFirst: boolean = last === "none";
      try {
        await redeploy();
        last = "deployed";
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        const code = exitCodeOf(error);
        if (code === EXIT.denied || (code === EXIT.unavailable && isFirst)) throw error;
        const { status, message: detail, extra } = error;
        show("error", { status, detail, ...extra }, () => `${paint("red", "Not deployed")}\n${safeLines(detail)}`);
        last = "failed";
      }
      if (isFirst) remark(`Watching ${folder}. Press Ctrl-C to stop; the project stays deployed.`);
    }
  }
  await Promise.race([keepDeploying(), ended.promise]);
}
