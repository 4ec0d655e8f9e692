import type { Command } from "commander";

export function defineInit(_command: Command): void {}
