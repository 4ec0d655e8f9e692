// More work than the product can do. Rows: backlog, excess.
import type { Suite } from "../harness/suite.ts";
import { measureBacklog } from "./backlog.ts";
import { measureExcess } from "./excess.ts";

export const run: Suite = async ({ quick, only }) => {
  if (only.length === 0 || only.includes("backlog")) await measureBacklog(quick ? 2 : 4);
  if (only.length === 0 || only.includes("excess")) await measureExcess(quick ? 6 : 15);
};
