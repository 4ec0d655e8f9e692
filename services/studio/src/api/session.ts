import { createContext, use } from "react";
import { projectsOf, type Role } from "../../../../shared/access/caller.ts";
import type { Session } from "../../../../shared/api/access.ts";

export const SessionContext = createContext<Session | null>(null);

export const useSession = (): Session => use(SessionContext) as Session;

/** Only decides what is offered. The server decides what is allowed. */
export function useCan(): (role: Role, project: string) => boolean {
  const session = useSession();
  return (role, project) => projectsOf(session, role)?.includes(project) ?? true;
}
