import { HttpAgent, LocalStorageAgent } from "logicrail/sdk";

const DAY_SECONDS = 86_400;

async function readPage(stack, query) {
  // The API's `backoff` also binds a retry and the next tick, so it is kept outside the task.
  const quietUntil = (await LocalStorageAgent.get("quiet until")) ?? 0;
  if (quietUntil > Date.now()) await new Promise((resolve) => setTimeout(resolve, quietUntil - Date.now()));

  const response = await stack.fetch(`questions?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(`Stack Exchange answered ${response.status}: ${await response.text()}`);
  const page = await response.json();
  if (page.backoff) await LocalStorageAgent.putJson("quiet until", Date.now() + page.backoff * 1000, page.backoff + 1);
  return page;
}

export async function main({ tags, SITE }) {
  const stack = await HttpAgent.acquire("stack");
  const min = Math.floor(Date.now() / 1000) - DAY_SECONDS;
  const questions = new Map();
  // Several tags in one request would mean questions that have them all.
  for (const tagged of tags) {
    for (let page = 1, hasMore = true; hasMore; page++) {
      const found = await readPage(stack, { site: SITE, tagged, sort: "activity", min, page, pagesize: 100 });
      for (const question of found.items) questions.set(question.question_id, question);
      hasMore = found.has_more;
    }
  }
  return { questions: [...questions.values()] };
}
