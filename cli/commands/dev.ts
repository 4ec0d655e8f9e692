import type { Command } from "commander";

export function defineDev(_command: Command): void {}
