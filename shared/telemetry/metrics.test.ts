import { Gauge, Histogram, Registry } from "prom-client";
import { expect, test } from "vitest";
import { formatSnapshots, takeSnapshot } from "./metrics.ts";

test("processes' metrics stay apart in one text, and one that cannot be read is left out", async () => {
  const snapshots = ["front", "back"].map((child, seconds) => {
    const registry = new Registry();
    new Histogram({ name: "wait", help: "Wait", buckets: [0.5], registers: [registry] }).observe(seconds);
    new Gauge({ name: "backlog", help: "Backlog", registers: [registry], collect: () => Promise.reject(new Error()) });
    return takeSnapshot(registry, { child });
  });
  const text = await formatSnapshots(await Promise.all(snapshots));
  expect(text).toContain('wait_bucket{le="0.5",child="front"} 1');
  expect(text).toContain('wait_bucket{le="0.5",child="back"} 0');
  expect(text.match(/# TYPE .*/g)).toEqual(["# TYPE wait histogram"]);
});
