import type { Command } from "commander";

export function defineTriggers(_command: Command): void {}
