// A project as this user has it: the live revision, with their edits on top. Forms and the editor change the same files.
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, queryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { List } from "../../../../shared/api/list.ts";
import type { Deployment, Manifest, Origin, Revision } from "../../../../shared/api/releases.ts";
import type { Diagnostic } from "../../../../shared/build/diagnostic.ts";
import { PROJECT_FILE } from "../../../../shared/project/diagnostic.ts";
import { readYaml } from "../../../../shared/project/yaml.ts";
import type { Definition } from "../../../control/releasing/definition.ts";
import { api, path } from "../api/client.ts";
import { LIVE_MS, queryClient } from "../api/queries.ts";
import { useCan } from "../api/session.ts";
import { entryOf, type ProjectFile } from "./project-file.ts";
import { rewrite } from "./rewrite.ts";
import { type Edit, readEdits, useEdits, writeEdits } from "./store.ts";

/** A project's last revision. */
export interface Head extends Revision {
  project: string;
  /** False once the project was deleted. */
  live: boolean;
  files: Map<string, { text: string; origin: Origin }>;
  definition: Definition;
}

export interface Workspace {
  project: string;
  head: Head;
  canEdit: boolean;
  edits: Edit[];
  /** The edits of files that someone else has changed since. */
  stale: Edit[];
  files: Map<string, string>;
  /** Undefined while the project file is not YAML. */
  file: ProjectFile | undefined;
  diagnostics: Diagnostic[];
  /** The event labels of each edited project's logic, by file. */
  emits: Deployment["emits"] | undefined;
}

export interface Check {
  diagnostics: Diagnostic[];
  deployment: Deployment | null;
}

const headQuery = (project: string) =>
  queryOptions({
    queryKey: ["api", "head", project],
    structuralSharing: false,
    async queryFn({ queryKey }): Promise<Head> {
      const base = path`/projects/${project}`;
      const { items } = await api<List<Revision & { live: boolean }>>(`${base}/revisions`, { query: { limit: 1 } });
      const last = items[0] as (typeof items)[number];
      const known = queryClient.getQueryData<Head>(queryKey);
      if (known?.revision === last.revision && known.live === last.live) return known;
      const query = { revision: last.revision };
      const [manifest, definition] = await Promise.all([
        api<Manifest>(`${base}/files`, { query: { ...query, text: "own" } }),
        api<Definition>(base, { query }),
      ]);
      const own = manifest.files.flatMap(({ path, text, origin }) =>
        text === undefined ? [] : [[path, { text, origin }] as const],
      );
      return { ...last, project, definition, files: new Map(own) };
    },
  });

export const useHead = (project: string): UseQueryResult<Head> =>
  useQuery({ ...headQuery(project), refetchInterval: LIVE_MS });

export const readHead = (project: string): Promise<Head> => queryClient.fetchQuery(headQuery(project));

export const liveText = (head: Head, file: string): string | null => head.files.get(file)?.text ?? null;

const pending = (head: Head, edits: Edit[]): Edit[] => edits.filter((edit) => edit.text !== liveText(head, edit.path));

function withFiles(head: Head, edits: Edit[], files: [string, string | null][]): Edit[] {
  const byPath = new Map(pending(head, edits).map((edit) => [edit.path, edit]));
  for (const [file, text] of files) {
    const { was = liveText(head, file) } = byPath.get(file) ?? {};
    if (text === was) byPath.delete(file);
    else byPath.set(file, { path: file, text, was });
  }
  return [...byPath.values()];
}

export function writeFile(head: Head, file: string, text: string | null): void {
  writeEdits(head.project, withFiles(head, readEdits(head.project), [[file, text]]));
}

/** The body of the calls that check, draft and deploy. */
export const bodyOf = (head: Head, edits: Edit[]): object => ({
  baseRevision: head.revision,
  files: edits.map(({ path, text }) => ({ path, text })),
});

const checkQuery = (head: Head, edits: Edit[]) =>
  queryOptions({
    queryKey: ["api", "check", head.project, bodyOf(head, edits)],
    queryFn: () => api<Check>(path`/projects/${head.project}/check`, { body: bodyOf(head, edits) }),
    gcTime: 10_000,
  });

export const useCheck = (head: Head, edits: Edit[]): UseQueryResult<Check> => useQuery(checkQuery(head, edits));

/** Changes the project file and adds `files`. If the server finds a fault that was not there before, it throws that. */
export async function changeProject(
  project: string,
  change: (file: ProjectFile) => void,
  files: [string, string][] = [],
): Promise<void> {
  const head = await readHead(project);
  const before = pending(head, readEdits(project));
  const text = rewrite(
    before.find((edit) => edit.path === PROJECT_FILE)?.text ?? liveText(head, PROJECT_FILE) ?? "",
    change,
  );
  const changed: [string, string][] = [[PROJECT_FILE, text], ...files];
  const faultsOf = async (edits: Edit[]): Promise<string[]> =>
    (await queryClient.fetchQuery(checkQuery(head, edits))).diagnostics.map(({ message }) => message);
  const faults = await faultsOf(withFiles(head, before, changed));
  const known = faults.length > 0 ? await faultsOf(before) : [];
  // Mending one fault can uncover others, and must not be refused for them.
  if (faults.length > known.length && known.every((fault) => faults.includes(fault)))
    throw new Error(faults.filter((fault) => !known.includes(fault)).join("\n"));
  writeEdits(project, withFiles(head, readEdits(project), changed));
}

function readProjectFile(text: string): ProjectFile | undefined {
  try {
    return entryOf(readYaml(text).value);
  } catch {
    return undefined;
  }
}

export function useWorkspace(head: Head): Workspace {
  const { project } = head;
  const canEdit = useCan()("developer", project);
  const stored = useEdits(project);
  const edits = useMemo(() => pending(head, stored), [head, stored]);
  const files = useMemo(() => {
    const all = new Map(Array.from(head.files, ([file, { text }]) => [file, text]));
    for (const edit of edits) edit.text === null ? all.delete(edit.path) : all.set(edit.path, edit.text);
    return all;
  }, [head, edits]);
  const yaml = files.get(PROJECT_FILE) ?? "";
  const file = useMemo(() => readProjectFile(yaml), [yaml]);

  const [settled] = useDebouncedValue(edits, 400);
  const enabled = canEdit && settled.length > 0;
  const { data } = useQuery({ ...checkQuery(head, settled), enabled, placeholderData: keepPreviousData });
  const check = enabled && edits.length > 0 ? data : undefined;
  const stale = edits.filter((edit) => edit.was !== liveText(head, edit.path));
  return {
    project,
    head,
    canEdit,
    edits,
    stale,
    files,
    file,
    diagnostics: check?.diagnostics ?? [],
    emits: check?.deployment?.emits,
  };
}
