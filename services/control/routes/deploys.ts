import { z } from "zod";
import {
  type Deployment,
  deployment,
  diagnostic,
  message,
  type Origin,
  type Preview,
  preview,
  sourceFile,
  upgrade,
  upload,
} from "../../../shared/api/releases.ts";
import { KEYS } from "../../../shared/catalog/layout.ts";
import { name } from "../../../shared/model/name.ts";
import { diagnosticsOf } from "../../../shared/project/diagnostic.ts";
import { isProjectPath } from "../../../shared/project/paths.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { fromEdits, fromRevision, fromUpload } from "../releasing/candidates.ts";
import { changesBetween, compare } from "../releasing/changes.ts";
import { deploy, readLive, storeDraft, undeploy } from "../releasing/deploy.ts";
import { conflict, findOverwrites, revisionSeenBy } from "../releasing/overwrites.ts";
import { deploymentOf, prepare } from "../releasing/prepare.ts";
import { ANY_FOLDER, readVersion, recordBuild } from "../releasing/store.ts";
import { type Call, type Route, route } from "../route.ts";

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

export function deployRoutes(context: ServiceContext): Route[] {
  const { client } = context.redis;

  /** Keeps the attempt among the project's builds, whether it succeeds or is refused. */
  async function recorded(
    { params: { project }, caller, note }: Call<"/:project">,
    origin: Origin,
    work: () => Promise<Deployment>,
  ): Promise<Deployment> {
    const build = { author: caller.name, origin };
    const result = await work().catch(async (error) => {
      await recordBuild(context, project, { ...build, revision: null, diagnostics: diagnosticsOf(error) });
      throw error;
    });
    if (result.changed) await recordBuild(context, project, { ...build, revision: result.revision, diagnostics: [] });
    note({ revision: result.revision, details: { origin, changed: result.changed } });
    return result;
  }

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
        recorded(call, "cli", async () => {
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
          const seen = JSON.stringify({ revision: result.revision, commit: body.commit });
          await client.hset(KEYS.folders(project), body.folder, seen, ANY_FOLDER, seen);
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
      method: "GET",
      path: "/projects/:project/folders/:folder",
      summary: "List the files that a folder had when it last deployed or pulled",
      access: "viewer",
      response: z.object({ files: z.array(sourceFile) }),
      async handle({ params: { project, folder } }) {
        const { snapshot } = await readVersion(context, project, await revisionSeenBy(context, project, folder));
        return { files: snapshot.files };
      },
    }),
    route({
      method: "PUT",
      path: "/projects/:project/folders/:folder",
      summary: "Record that a folder has pulled a revision",
      access: "viewer",
      body: z.strictObject({ revision: z.int().min(1) }),
      async handle({ params: { project, folder }, body }) {
        await readVersion(context, project, body.revision);
        await client.hset(KEYS.folders(project), upload.shape.folder.parse(folder), JSON.stringify(body));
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
      path: "/projects/:project/edits",
      summary: "Build edited files on the server and deploy them; 409 unless the base revision is still live",
      access: "developer",
      audit: "project.deploy",
      body: edits.extend({ message }),
      response: deployment,
      handle: (call) =>
        recorded(call, "studio", async () => {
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
