import { Gauge } from "prom-client";
import type { LatestOfTrigger } from "../history/executions.ts";
import type { ServiceContext } from "../service/service.ts";
import { deployedTriggers, readStatuses } from "./status.ts";
import { DAY_MS } from "./zone.ts";

const HISTORY_EVERY_MS = 30_000;

type Status = Awaited<ReturnType<typeof readStatuses>>[number];

const secondsOf = (dated: { at: string } | null): number | undefined =>
  dated ? Date.parse(dated.at) / 1000 : undefined;

/** What `logicrail triggers` shows, for the whole installation. Every replica that exposes it gives the same. */
export function exposeTriggerStatus(context: ServiceContext): void {
  let latest: LatestOfTrigger[] = [];
  let askedAt = 0;
  let reading: Promise<Status[]> | undefined;

  /** A scrape never waits for history, and shows what it last said. */
  function read(): Promise<Status[]> {
    const triggers = deployedTriggers(context.catalog);
    if (triggers.length > 0 && Date.now() - askedAt > HISTORY_EVERY_MS) {
      askedAt = Date.now();
      context.history.latestByTrigger({ from: askedAt - DAY_MS }).then(
        (found) => (latest = found),
        () => {},
      );
    }
    return readStatuses(context, triggers, latest).catch(() => []);
  }

  const gauge = (name: string, help: string, figureOf: (status: Status) => number | undefined): Gauge =>
    new Gauge({
      name: `logicrail_trigger_${name}`,
      help,
      labelNames: ["project", "trigger", "type"],
      registers: [context.metrics],
      async collect() {
        reading ??= read().finally(() => (reading = undefined));
        const statuses = await reading;
        this.reset();
        for (const status of statuses) {
          const figure = figureOf(status);
          if (figure !== undefined) this.labels(status.project, status.name, status.type).set(figure);
        }
      },
    });
  gauge("healthy", "0 while a trigger is failing, or no service runs it", ({ health }) =>
    Number(health !== "failing" && health !== "down"),
  );
  gauge("paused", "1 while a trigger is paused", ({ paused }) => Number(paused));
  gauge("last_firing_timestamp_seconds", "When a trigger last started an execution", ({ lastFiring }) =>
    secondsOf(lastFiring),
  );
  gauge("last_error_timestamp_seconds", "When a trigger, or an execution of it, last failed", ({ lastError }) =>
    secondsOf(lastError),
  );
}
