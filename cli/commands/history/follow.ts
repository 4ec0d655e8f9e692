import { setTimeout as sleep } from "node:timers/promises";
import type { List } from "../../../shared/api/list.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { Api } from "../../api.ts";
import { remark } from "../../output.ts";
import type { Query } from "./filters.ts";

const POLL_MS = 500;
const MOST_AT_ONCE = 1000;

/** Gives a list's latest items of the last hour and then each new batch, oldest first, without end. It outlasts a server's restart. */
export async function* follow<Item>(api: Api, path: string, query: Query): AsyncGenerator<Item[]> {
  let page = await api.get<List<Item> & { tail: string }>(path, {
    query: { limit: 10, from: query.execution ? undefined : "1h", ...query },
  });
  yield page.items.reverse();
  for (let away = false; ; ) {
    await sleep(POLL_MS);
    try {
      page = await api.get(path, { query: { ...query, limit: MOST_AT_ONCE, since: page.tail } });
    } catch (error) {
      if (!(error instanceof Problem && error.status === 503)) throw error;
      if (!away) remark(`${error.message}\nStill trying.`);
      away = true;
      continue;
    }
    away = false;
    if (page.next) remark(`${page.total - page.items.length} more arrived than can be shown. Add a filter.`);
    yield page.items.reverse();
  }
}
