// Runs a command with Node 24 and the npm packages installed and on PATH: `node infra/toolchain/run.js vitest run`.
import { runPrepared } from "./prepare.js";

const [command = "node", ...args] = process.argv.slice(2);
await runPrepared(command, args, { development: true });
