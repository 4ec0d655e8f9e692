// Each view keeps its state in its URL, so that it can be linked to and survives a reload.
import { navigate, useSearch } from "wouter/use-browser-location";
import { path, type Query, withQuery } from "../api/client.ts";

export type Params = Partial<Record<string, string>>;

/** The link to this view with some parameters changed. A change starts a list from its first page. */
export const here = (change: Query): string =>
  withQuery(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), cursor: "", ...change });

export const setParams = (change: Query, replace = false): void => navigate(here(change), { replace });

export const useParams = (): Params => Object.fromEntries(new URLSearchParams(useSearch()));

export const pick = (params: Params, keys: readonly string[]): Params =>
  Object.fromEntries(keys.flatMap((key) => (params[key] ? [[key, params[key]]] : [])));

/** The router has decoded all of a path but its reserved characters, of which a name can hold one. */
export const nameIn = (segment: string): string => segment.replaceAll("%23", "#");

export const links = {
  trigger: (project: string, trigger: string): string => withQuery(path`/projects/${project}/triggers`, { trigger }),
  project: (project: string, tab?: string): string => path`/projects/${project}` + (tab ? `/${tab}` : ""),
  process: (project: string, process: string): string => path`/projects/${project}/processes/${process}`,
  editor: (project: string, query: Query): string => withQuery(path`/projects/${project}/editor`, query),
  revision: (project: string, revision: number): string =>
    withQuery(path`/projects/${project}/revisions`, { revision }),
  execution: (id: string): string => path`/executions/${id}`,
  executions: (query: Query): string => withQuery("/executions", query),
  discovery: (query: Query): string => withQuery("/discovery", query),
  settings: (section: string, project?: string): string => withQuery(path`/settings/${section}`, { project }),
};
