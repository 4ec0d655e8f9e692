import { z } from "zod";
import { ROLES } from "../../../shared/access/caller.ts";
import { type Member, member, password, user, userName } from "../../../shared/api/access.ts";
import { listOf, pageOf, paging } from "../../../shared/api/list.ts";
import { name } from "../../../shared/model/name.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { hashPassword } from "../access/passwords.ts";
import { createUser, editUser, readUsers, withoutPassword } from "../access/users.ts";
import { type Route, route } from "../route.ts";

export function userRoutes(context: ServiceContext): Route[] {
  return [
    route({
      method: "GET",
      path: "/users",
      summary: "List users, by name",
      access: "administrator",
      query: z.object(paging),
      response: listOf(user),
      handle: async ({ query }) => pageOf((await readUsers(context)).map(withoutPassword), query),
    }),
    route({
      method: "POST",
      path: "/users",
      summary: "Create a user",
      access: "administrator",
      audit: "user.create",
      body: z.strictObject({ name: userName, password, administrator: z.boolean().default(false) }),
      response: user,
      async handle({ body, note, reply }) {
        const created = {
          ...body,
          password: await hashPassword(body.password),
          grants: [],
          createdAt: new Date().toISOString(),
        };
        await createUser(context, created);
        note({ target: body.name, details: { administrator: body.administrator } });
        reply.code(201);
        return withoutPassword(created);
      },
    }),
    route({
      method: "PATCH",
      path: "/users/:user",
      summary: "Set a user's password, which ends their sessions, or whether they are an administrator",
      access: "administrator",
      audit: "user.update",
      body: z.strictObject({ password: password.optional(), administrator: z.boolean().optional() }),
      response: user,
      async handle({ params, body, note }) {
        const hash = body.password === undefined ? undefined : await hashPassword(body.password);
        note({ details: { passwordChanged: hash !== undefined, administrator: body.administrator } });
        return withoutPassword(
          await editUser(context, params.user, (old) => ({
            ...old,
            password: hash ?? old.password,
            administrator: body.administrator ?? old.administrator,
          })),
        );
      },
    }),
    route({
      method: "DELETE",
      path: "/users/:user",
      summary: "Delete a user and end their sessions",
      access: "administrator",
      audit: "user.delete",
      handle: ({ params }) => editUser(context, params.user, () => undefined),
    }),
    route({
      method: "GET",
      path: "/projects/:project/members",
      summary: "List the users who have a role in a project",
      access: "owner",
      query: z.object(paging),
      response: listOf(member),
      async handle({ params, query }) {
        const members = (await readUsers(context)).flatMap(({ name, grants }): Member[] =>
          grants.filter(({ project }) => project === params.project).map(({ role }) => ({ name, role })),
        );
        return pageOf(members, query);
      },
    }),
    route({
      method: "PUT",
      path: "/projects/:project/members/:user",
      summary: "Give a user a role in a project, which need not be deployed yet",
      access: "owner",
      audit: "member.set",
      body: z.strictObject({ role: z.enum(ROLES) }),
      async handle({ params, body: { role }, note }) {
        const project = name.parse(params.project);
        await editUser(context, params.user, (old) => ({
          ...old,
          grants: [...old.grants.filter((grant) => grant.project !== project), { project, role }],
        }));
        note({ details: { role } });
      },
    }),
    route({
      method: "DELETE",
      path: "/projects/:project/members/:user",
      summary: "Take away a user's role in a project",
      access: "owner",
      audit: "member.remove",
      async handle({ params }) {
        await editUser(context, params.user, (old) => {
          const grants = old.grants.filter(({ project }) => project !== params.project);
          if (grants.length === old.grants.length)
            throw new Problem(404, `"${old.name}" has no role in project "${params.project}"`);
          return { ...old, grants };
        });
      },
    }),
  ];
}
