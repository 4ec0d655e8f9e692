import { Problem } from "../model/problem.ts";

/** Each role may do all that the ones before it may. */
export const ROLES = ["viewer", "developer", "owner"] as const;
export type Role = (typeof ROLES)[number];

export interface Grant {
  project: string;
  role: Role;
}

/** Who is calling the control API. */
export interface Caller {
  /** As the audit log shows it. */
  name: string;
  /** `key` is an API key with a role; `token` is the installation's own `LOGICRAIL_TOKEN`. */
  kind: "user" | "key" | "token" | "anonymous";
  administrator: boolean;
  grants: Grant[];
}

/** The projects in which the caller has at least that role. Undefined means every project. */
export function projectsOf(caller: Caller, role: Role): string[] | undefined {
  if (caller.administrator) return undefined;
  return caller.grants
    .filter((grant) => ROLES.indexOf(grant.role) >= ROLES.indexOf(role))
    .map(({ project }) => project);
}

export function requireRole(caller: Caller, role: Role, project: string): void {
  if (projectsOf(caller, role)?.includes(project) ?? true) return;
  throw new Problem(403, `This needs the ${role} role in project "${project}", which ${caller.name} does not have`);
}
