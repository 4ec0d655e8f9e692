import { notifications } from "@mantine/notifications";
import {
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { List } from "../../../../shared/api/list.ts";
import type { ProjectSummary } from "../../../../shared/api/releases.ts";
import { Problem } from "../../../../shared/model/problem.ts";
import { api, type Call, type Query } from "./client.ts";

export const SESSION_KEY = ["session"];
/** How often a live view asks again. A hidden tab does not ask. */
export const LIVE_MS = 3_000;

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof Problem && error.status === status;

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      // The sign-in page would take the place of a form that is being filled in.
      if (hasStatus(error, 401) && !document.querySelector("[role=dialog]"))
        queryClient.setQueryData(SESSION_KEY, null);
    },
  }),
  defaultOptions: {
    // The server is often on this machine, where being offline means nothing.
    queries: { networkMode: "always", retry: (count, error) => count < 1 && hasStatus(error, 503) },
    mutations: { networkMode: "always" },
  },
});

type Options<Reply> = Omit<UseQueryOptions<Reply>, "queryKey" | "queryFn"> &
  Pick<Call, "exact"> & {
    /** It asks again when this changes. */
    version?: string;
  };

export function useApi<Reply>(route: string, query: Query = {}, options: Options<Reply> = {}): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ["api", route, query, options.version],
    queryFn: ({ signal }) => api<Reply>(route, { query, signal, exact: options.exact }),
    ...options,
  });
}

/** Reads pages until there are no more, or `most` items. */
export async function readAll<Item>(route: string, query: Query = {}, most = Infinity): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await api<List<Item>>(route, { query: { ...query, limit: 1000, cursor } });
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

/** For lists that grow with what people define, not with what runs. */
export function useAll<Item>(route: string, query: Query = {}, options: Options<Item[]> = {}): UseQueryResult<Item[]> {
  return useQuery({ queryKey: ["api", route, query, "all"], queryFn: () => readAll<Item>(route, query), ...options });
}

export const useProjects = (): UseQueryResult<ProjectSummary[]> =>
  useAll<ProjectSummary>("/projects", {}, { refetchInterval: ({ state }) => (state.data?.length ? 5 : 1) * LIVE_MS });

export const refresh = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ["api"] });

export const notify = (message: string): unknown =>
  notifications.show({ message, color: "teal", withBorder: true, closeButtonProps: { "aria-label": "Close" } });

export const notifyError = ({ message }: Error): unknown =>
  notifications.show({
    message,
    color: "red",
    withBorder: true,
    autoClose: 15_000,
    closeButtonProps: { "aria-label": "Close" },
  });

/** Something that a button does. It reports a failure, and brings every view up to date afterwards. */
export function useAction<Input = void, Output = unknown>(
  work: (input: Input) => Promise<Output>,
): UseMutationResult<Output, Error, Input> {
  return useMutation({ mutationFn: work, onError: notifyError, onSettled: () => void refresh() });
}
