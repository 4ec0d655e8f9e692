import type { Command } from "commander";

export function defineRun(_command: Command): void {}

export function defineExecutionActions(_command: Command): void {}
