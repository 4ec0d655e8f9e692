import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../../tests/support/until.ts";
import { catchUp } from "../catch-up.ts";
import { type CreateSources, type Feed, workProject } from "../source.ts";

const SCHEDULES = 10;

/** Each second has an item for each schedule. Those from before the feed began, or after it ended, may run or not. */
export const createSources: CreateSources = async () => {
  const start = Math.floor(Date.now() / 1000) * 1000;
  const names = Array.from({ length: SCHEDULES }, (_, schedule) => `tick-${schedule}`);
  const triggers = names.map((name, schedule) => {
    const payload = { start, schedules: SCHEDULES, schedule };
    return [name, { type: "schedule", every: "1s", missed: "all", overlap: "allow", payload, processes: ["work"] }];
  });

  async function feed({ installation: { client }, ledger, next }: Feed): Promise<void> {
    function openDue(isOwed: boolean): void {
      while (start + Math.floor(ledger.answers.length / SCHEDULES) * 1000 <= Date.now()) {
        const item = ledger.open();
        if (isOwed) ledger.record(item, { kind: "accepted" });
      }
    }
    openDue(false);
    do {
      await sleep(200);
      openDue(true);
    } while (await next());

    const seconds = ledger.answers.length / SCHEDULES;
    for (const name of names) {
      await catchUp(seconds, async () => {
        const { lastFiring } = (await client.api(`/projects/schedule/triggers/${name}`)).body;
        const { payload } = (await client.api(`/executions/${lastFiring.executionId}`)).body;
        return (Date.parse(payload.fields.scheduledAt) - start) / 1000 + 1;
      });
    }
    await until(() =>
      client.api("/projects/schedule", { method: "DELETE" }).then(
        ({ status }) => status < 500,
        () => false,
      ),
    );
    await sleep(1000);
    openDue(false);
  }

  const work = { logic: [{ file: "tick.js", variables: { PREFIX: "" } }], aggregator: "tick-result.js" };
  const definition = { project: "schedule", processes: { work }, triggers: Object.fromEntries(triggers) };
  return { schedule: { files: workProject(definition), labels: ["Begun", "Done"], feed } };
};
