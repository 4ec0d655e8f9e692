import type { List } from "../shared/api/list.ts";
import type { Api, Request } from "./api.ts";
import { type Cell, print, table } from "./output.ts";

const PAGE = 1000;

/** A list up to `limit` items, however many pages that takes. */
export async function readList<Item>(
  api: Api,
  path: string,
  query: Request["query"] = {},
  limit = Number.POSITIVE_INFINITY,
): Promise<List<Item>> {
  const items: Item[] = [];
  let cursor: string | undefined;
  for (;;) {
    const page = await api.get<List<Item>>(path, {
      query: { ...query, cursor, limit: Math.min(PAGE, limit - items.length) },
    });
    items.push(...page.items);
    if (!page.next || items.length >= limit) return { ...page, items };
    cursor = page.next;
  }
}

/** Prints a list as a table that says how much of it is shown, or `whenEmpty`. */
export function printList<Item>(
  options: { json?: boolean },
  list: List<Item>,
  whenEmpty: string,
  columns: Record<string, (item: Item) => Cell>,
): void {
  const { items, total } = list;
  const rest = total > items.length ? `\n${items.length} of ${total}; --limit shows more` : "";
  print(options, list, () => (items.length > 0 ? table(items, columns) + rest : whenEmpty));
}
