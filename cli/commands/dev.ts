import type { Command } from "commander";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";

export function defineDev(command: Command): void {
  command
    .argument("[dir]", "the project's folder", ".")
    .addHelpText("after", examples("dev shop", "dev --server staging"))
    .action(async (dir: string, options: ServerOptions) => {
      const { dev } = await import("../develop/dev.ts");
      // After a failure, what still watches or polls must not keep the command alive.
      await dev(connect(options), dir, options).finally(() => setTimeout(() => process.exit(), 100).unref());
    });
}
