import { z } from "zod";
import { deployment, diagnostic, message, upgrade } from "../../../shared/api/releases.ts";
import { diagnosticsOf } from "../../../shared/project/diagnostic.ts";
import { isProjectPath } from "../../../shared/project/paths.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { asBuild } from "../releasing/builds.ts";
import { fromEdits } from "../releasing/candidates.ts";
import { changesBetween } from "../releasing/changes.ts";
import { deploy, storeDraft } from "../releasing/deploy.ts";
import { conflict } from "../releasing/overwrites.ts";
import { deploymentOf, prepare } from "../releasing/prepare.ts";
import { readVersion } from "../releasing/store.ts";
import { type Route, route } from "../route.ts";

const edits = z.strictObject({
  baseRevision: z.int().min(0).describe("The revision that was edited; 0 for a new project"),
  files: z
    .array(
      z.strictObject({
        path: z.string().max(200).refine(isProjectPath, "expected a relative path inside the project"),
        text: z.string().nullable(),
      }),
    )
    .max(10_000)
    .describe("The files that differ from that revision; null removes one"),
  upgrade: upgrade.default("own"),
});

export function editRoutes(context: ServiceContext): Route[] {
  return [
    route({
      method: "POST",
      path: "/projects/:project/edits",
      summary: "Build edited files on the server and deploy them; 409 unless the base revision is still live",
      access: "developer",
      audit: "project.deploy",
      body: edits.extend({ message }),
      response: deployment,
      handle: (call) =>
        asBuild(context, call, "studio", async () => {
          const { params, body, caller } = call;
          const base = await readVersion(context, params.project, body.baseRevision);
          return deploy(context, {
            candidate: await fromEdits(context, base, body),
            author: caller.name,
            message: body.message,
            async guard(live) {
              if (live.release.revision === body.baseRevision) return;
              const files = changesBetween(base, live)
                .filter(({ kind }) => kind === "file")
                .map((change) => change.name);
              throw await conflict(context, live, files, "Apply your edits to that revision, then deploy again.");
            },
          });
        }),
    }),
    route({
      method: "POST",
      path: "/projects/:project/check",
      summary: "Build edited files and list what is wrong with them, storing nothing",
      access: "developer",
      body: edits,
      response: z.object({ diagnostics: z.array(diagnostic), deployment: deployment.nullable() }),
      async handle({ params, body }) {
        const live = await readVersion(context, params.project, body.baseRevision);
        try {
          const candidate = await fromEdits(context, live, body);
          const prepared = await prepare(context, { candidate, live, revision: body.baseRevision + 1 });
          return { diagnostics: [], deployment: deploymentOf(prepared, body.baseRevision) };
        } catch (error) {
          return { diagnostics: diagnosticsOf(error), deployment: null };
        }
      },
    }),
    route({
      method: "POST",
      path: "/projects/:project/drafts",
      summary: "Build edited files into a revision that a manual run can name for 7 days, without deploying it",
      access: "developer",
      audit: "project.draft",
      body: edits,
      response: z.object({ revision: z.int() }),
      async handle({ params, body, note }) {
        const base = await readVersion(context, params.project, body.baseRevision);
        const revision = await storeDraft(context, await fromEdits(context, base, body), base);
        note({ revision });
        return { revision };
      },
    }),
  ];
}
