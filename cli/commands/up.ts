import type { Command } from "commander";

export function defineUp(_command: Command): void {}
