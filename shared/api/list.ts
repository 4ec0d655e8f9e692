import { z } from "zod";

/** Every list of the control API. `total` counts all pages; `next` is the `cursor` of the next page, or null. */
export interface List<Item> {
  items: Item[];
  total: number;
  next: string | null;
}

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), total: z.int(), next: z.string().nullable() });

/** Spread this into the query of a route that gives a list. */
export const paging = {
  limit: z.coerce.number().int().min(1).max(1000).default(50).describe("Items in a page"),
  cursor: z.string().optional().describe("The `next` of the page before"),
};

/** One page of a list that is already in memory. */
export function pageOf<Item>(all: Item[], { limit, cursor }: { limit: number; cursor?: string }): List<Item> {
  const start = Math.max(0, Math.trunc(Number(cursor)) || 0);
  const end = start + limit;
  return { items: all.slice(start, end), total: all.length, next: end < all.length ? String(end) : null };
}
