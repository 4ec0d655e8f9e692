import { z } from "zod";
import { deployment, diagnostic, message, type Preview, preview, upload } from "../../../shared/api/releases.ts";
import { name } from "../../../shared/model/name.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { asBuild, recordBuild } from "../releasing/builds.ts";
import { fromRevision, fromUpload } from "../releasing/candidates.ts";
import { compare } from "../releasing/changes.ts";
import { deploy, readLive, undeploy } from "../releasing/deploy.ts";
import { markDeployed } from "../releasing/folders.ts";
import { conflict, findOverwrites } from "../releasing/overwrites.ts";
import { deploymentOf, prepare } from "../releasing/prepare.ts";
import { type Route, route } from "../route.ts";

export function deployRoutes(context: ServiceContext): Route[] {
  return [
    route({
      method: "POST",
      path: "/projects/:project/deploy",
      summary: "Deploy a folder that the CLI has built",
      access: "developer",
      audit: "project.deploy",
      body: upload,
      response: deployment,
      handle: (call) =>
        asBuild(context, call, "cli", async () => {
          const {
            params: { project },
            body,
            caller,
          } = call;
          const candidate = await fromUpload(context, project, body, await readLive(context, project));
          const result = await deploy(context, {
            candidate,
            author: caller.name,
            message: body.message,
            commit: body.commit,
            async guard(live) {
              const files = body.force ? [] : await findOverwrites(context, candidate, live, body);
              if (files.length === 0) return;
              const advice = `\`logicrail diff\` shows what would be lost. Take the edits with \`logicrail pull\`, or merge them and add --base ${live.release.revision}, or overwrite them with --force.`;
              throw await conflict(context, live, files, advice);
            },
          });
          await markDeployed(context, project, body.folder, { revision: result.revision, commit: body.commit });
          return result;
        }),
    }),
    route({
      method: "POST",
      path: "/projects/:project/preview",
      summary: "Show what deploying a folder would change",
      access: "developer",
      body: upload,
      response: preview,
      async handle({ params: { project }, body }): Promise<Preview> {
        const live = await readLive(context, project);
        const candidate = await fromUpload(context, project, body, live);
        const prepared = await prepare(context, { candidate, live, revision: live.release.revision + 1 });
        const { patches } = await compare(context, live, prepared, candidate.texts);
        return {
          ...deploymentOf(prepared, live.release.revision),
          patches,
          overwrites: await findOverwrites(context, candidate, live, body),
        };
      },
    }),
    route({
      method: "POST",
      path: "/projects/:project/builds",
      summary: "Record a build that failed before it reached the server",
      access: "developer",
      body: z.strictObject({ diagnostics: z.array(diagnostic).min(1) }),
      handle: ({ params, body, caller }) =>
        recordBuild(context, name.parse(params.project), {
          ...body,
          author: caller.name,
          origin: "cli",
          revision: null,
        }),
    }),
    route({
      method: "POST",
      path: "/projects/:project/rollback",
      summary: "Deploy an earlier revision again, as a new one",
      access: "developer",
      audit: "project.rollback",
      body: z.strictObject({ revision: z.int().min(1).optional().describe("By default, the one before"), message }),
      response: deployment.extend({ restores: z.int() }),
      async handle({ params, body, caller, note }) {
        const { candidate, restores } = await fromRevision(context, params.project, body.revision);
        const result = await deploy(context, {
          candidate,
          restores,
          author: caller.name,
          message: body.message || `Roll back to revision ${restores}`,
        });
        note({ revision: result.revision, details: { restores, changed: result.changed } });
        return { ...result, restores };
      },
    }),
    route({
      method: "DELETE",
      path: "/projects/:project",
      summary: "Undeploy a project; its revisions, history, secrets and keys stay",
      access: "owner",
      audit: "project.undeploy",
      handle: async ({ params, note }) => note({ revision: await undeploy(context, params.project) }),
    }),
  ];
}
