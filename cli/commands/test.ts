import type { Command } from "commander";

export function defineTest(_command: Command): void {}
