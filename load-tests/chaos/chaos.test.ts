import { expect, test } from "vitest";
import { startInstallation } from "./layouts/up.ts";
import { runChaos } from "./run.ts";
import { findingsOf } from "./workload.ts";

test("nothing accepted is lost, doubled or wrong when each process is killed, frozen and cut off", async () => {
  const installation = await startInstallation();
  const verdicts = await runChaos(installation, {
    count: 6_000,
    faults: installation.faults.length,
    seed: 1,
    sources: ["http"],
    longestFaultMs: 500,
    sample: 10,
  });
  expect(findingsOf(verdicts)).toEqual([]);
  expect(verdicts.filter(({ accepted }) => accepted === 0)).toEqual([]);
}, 400_000);
