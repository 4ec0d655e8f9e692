import { join } from "node:path";
import { hasPackages, installPackages } from "../../infra/toolchain/packages.js";
import type { Target } from "../harness/load.ts";

export const GREETING_REQUEST = JSON.stringify({ name: "Ada" });
export const GREETING = { status: 200, text: '"message":"Hello, Ada!"' };

/** A running system that answers the greeting request. */
export interface Contender {
  name: string;
  sync: Target;
  /** A route that accepts the work and answers at once, and how many runs of any route have finished so far. */
  background?: { target: Target; finished(): Promise<number> };
}

const LOAD_TESTS = join(import.meta.dirname, "..");

/** The path of something in the peers' packages, which are installed on first use. */
export async function peerPackage(path: string): Promise<string> {
  if (!hasPackages(LOAD_TESTS)) await installPackages(LOAD_TESTS);
  return join(LOAD_TESTS, "node_modules", path);
}

export const peerProgram = (name: string): string => join(import.meta.dirname, "programs", name);
