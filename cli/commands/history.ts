import type { Command } from "commander";

export function defineExecutions(_command: Command): void {}

export function defineLogs(_command: Command): void {}

export function defineEvents(_command: Command): void {}

export function defineLineage(_command: Command): void {}

export function defineStats(_command: Command): void {}

export function defineErase(_command: Command): void {}
