import { z } from "zod";
import { auditEntry } from "../../../shared/api/access.ts";
import { listOf, paging } from "../../../shared/api/list.ts";
import { name } from "../../../shared/model/name.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { openAuditLog } from "../access/audit.ts";
import { type Route, route } from "../route.ts";

const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], "expected an ISO 8601 time")
  .transform((text) => Math.max(0, Date.parse(text)));

export function auditRoutes(context: ServiceContext): Route[] {
  const log = openAuditLog(context);
  return [
    route({
      method: "GET",
      path: "/audit",
      summary: "List who did what; an owner sees the entries of their projects",
      access: { role: "owner" },
      query: z.object({
        project: name.optional(),
        actor: z.string().optional(),
        action: z.string().optional().describe("Such as `key.create`, or `key` for all of its kind"),
        from: moment.optional(),
        to: moment.optional(),
        ...paging,
        cursor: z
          .string()
          .regex(/^\d{1,15}-\d{1,15}$/, "expected the `next` of a page")
          .optional(),
      }),
      response: listOf(auditEntry),
      handle: ({ projects, query: { project, ...query } }) => log.list({ ...query, projects: projects(project) }),
    }),
  ];
}
