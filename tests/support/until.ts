import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | undefined | null | "" | 0;

/** Asks again until `check` gives something truthy, and resolves to that. For states that announce no event. */
export async function until<T>(check: () => T | Falsy | Promise<T | Falsy>, timeoutMs = 50_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeoutMs} ms: ${check}`);
    await sleep(pause);
  }
}
