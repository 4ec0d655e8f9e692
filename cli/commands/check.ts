import type { Command } from "commander";

export function defineCheck(_command: Command): void {}
