import { findProgram } from "../../infra/toolchain/find-program.js";
import { programs } from "../../infra/toolchain/programs.js";

/** Runs before the whole suite, so that on a new machine no test spends its time waiting for an install. */
export async function setup(): Promise<void> {
  // The test that needs a program which cannot be installed fails, and says why.
  for (const name of Object.keys(programs)) await findProgram(name).catch(() => {});
}
