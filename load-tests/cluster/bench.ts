import { readFileSync, writeFileSync } from "node:fs";
import { cleanUp } from "../../tests/support/cleanup.ts";
import type { Suite } from "../harness/suite.ts";
import { measureCosts } from "./costs.ts";
import { describeSizing } from "./projection.ts";
import { runReplicas } from "./replicas.ts";
import { runScaling } from "./scaling.ts";

const GUIDE = new URL("../../docs/sizing.md", import.meta.url);
const FIGURES = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;

/** Its rows are `scaling`, `replicas` and `sizing`. `guide` is `sizing`, with its figures written into docs/sizing.md. */
export const run: Suite = async ({ quick, only }) => {
  const wants = (row: string): boolean => only.length === 0 || only.includes(row);
  if (wants("scaling")) await runScaling(quick).finally(cleanUp);
  if (wants("replicas")) await runReplicas(quick).finally(cleanUp);
  if (!wants("sizing") && !only.includes("guide")) return;
  const text = describeSizing(await measureCosts(quick));
  console.log(`\n${text}`);
  if (only.includes("guide"))
    writeFileSync(
      GUIDE,
      readFileSync(GUIDE, "utf8").replace(FIGURES, () => text),
    );
};
