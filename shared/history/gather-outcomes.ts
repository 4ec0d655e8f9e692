import type { Outcome } from "../model/execution.ts";
import { Problem } from "../model/problem.ts";
import type { HistoryApi } from "./api.ts";

const MAX_IDS = 250;
const MAX_QUERIES = 2;
const MAX_WAITING = 100_000;

interface Question extends PromiseWithResolvers<Outcome | undefined> {
  id: string;
}

/** Asks for the ids of one turn, and for those that arrive while history is answering, in one query. */
export function gatherOutcomes(ask: HistoryApi["outcomes"]): (id: string) => Promise<Outcome | undefined> {
  const waiting: Question[] = [];
  let askers = 0;

  async function answer(questions: Question[]): Promise<void> {
    try {
      const found = new Map((await ask(questions.map(({ id }) => id))).map((each) => [each.execution.id, each]));
      for (const { id, resolve } of questions) resolve(found.get(id));
    } catch (error) {
      const tooLarge = error instanceof Problem && error.status === 422 && questions.length > 1;
      if (!tooLarge) for (const { reject } of questions) reject(error);
      else for (const half of [questions.splice(questions.length / 2), questions]) await answer(half);
    }
  }

  async function askAll(): Promise<void> {
    while (waiting.length > 0) await answer(waiting.splice(0, MAX_IDS));
    askers--;
  }

  return (id) => {
    if (waiting.length >= MAX_WAITING) {
      return Promise.reject(new Problem(503, "Too many are waiting for history. Try again.", { retryAfter: 1 }));
    }
    const question = { id, ...Promise.withResolvers<Outcome | undefined>() };
    waiting.push(question);
    if (askers < MAX_QUERIES) {
      askers++;
      setImmediate(askAll);
    }
    return question.promise;
  };
}
