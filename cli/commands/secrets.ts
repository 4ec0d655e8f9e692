import type { Command } from "commander";

export function defineSecrets(_command: Command): void {}
