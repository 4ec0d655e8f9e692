import { z } from "zod";
import { type BuiltInAgent, type Call, method, type Reply, replyWith } from "../host-half.ts";
import { patternRequest, searchRequest } from "./requests.ts";

export const start: BuiltInAgent["start"] = ({ catalog, history }) => {
  /** Sharing follows what is deployed now, so taking it back also stops executions of earlier revisions. */
  function visibleTo({ scope }: Call): string[] {
    const own = scope.release.project;
    const sharing = [...catalog.releases().values()].filter(({ shareEventsWith }) => shareEventsWith.includes(own));
    return [...new Set([own, ...sharing.map(({ project }) => project)])];
  }

  async function timed(call: Call, find: (projects: string[]) => Promise<object>): Promise<Reply> {
    call.target = "events";
    const startedAt = performance.now();
    const found = await find(visibleTo(call));
    return replyWith({ took: Math.round(performance.now() - startedAt), ...found });
  }

  return {
    search: method(z.object({ request: searchRequest }), ({ request }, call) =>
      timed(call, async (projects) => {
        const { total, events, buckets: found } = await history.search({ ...request, projects });
        const { keys = [] } = request.aggregation ?? {};
        const buckets = found.map(({ key, count }) => ({
          key: Object.fromEntries(keys.map(({ field }, index) => [field, key[index]])),
          docCount: count,
        }));
        const aggregation = request.aggregation ? { after: buckets.at(-1)?.key ?? null, buckets } : null;
        return { count: events.length, total, events, aggregation };
      }),
    ),
    searchWithPattern: method(z.object({ request: patternRequest }), ({ request }, call) =>
      timed(call, async (projects) => {
        const { total, sequences } = await history.searchPattern({ ...request, projects });
        return { count: sequences.length, total, sequences };
      }),
    ),
  };
};
