import { z } from "zod";
import { sourceFile, upload } from "../../../shared/api/releases.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { markPulled, revisionSeenBy } from "../releasing/folders.ts";
import { readVersion } from "../releasing/store.ts";
import { type Route, route } from "../route.ts";

export function folderRoutes(context: ServiceContext): Route[] {
  return [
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
        await markPulled(context, project, upload.shape.folder.parse(folder), body.revision);
      },
    }),
  ];
}
