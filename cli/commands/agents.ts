import type { Command } from "commander";

export function defineAgents(_command: Command): void {}
