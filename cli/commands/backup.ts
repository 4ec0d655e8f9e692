import { resolve } from "node:path";
import type { Command } from "commander";
import { connect, type ServerOptions } from "../connect.ts";
import { examples } from "../example.ts";
import { dataFolder } from "../local.ts";
import { print, remark, safe, withProgress } from "../output.ts";

const KEY_ADVICE =
  "The key that encrypts secrets is NOT in it. Keep a copy of `secret-keys` from the data folder, or of LOGICRAIL_SECRET_KEYS, in another place.";

export function defineBackup(command: Command): void {
  command
    .argument("<file>", "where to write it")
    .option("--force", "replace the file, once the new backup is whole")
    .addHelpText("after", `\n${KEY_ADVICE}\n${examples("backup logicrail.tar.gz")}`)
    .action(async (file: string, options: ServerOptions & { force?: true }) => {
      const { backUp, megabytes } = await import("../backup.ts");
      const api = connect(options);
      const bytes = await withProgress("Taking a snapshot", (onProgress) =>
        backUp({ api, file, force: options.force, onProgress }),
      );
      print(options, { file: resolve(file), bytes }, () => safe(`Wrote ${file} (${megabytes(bytes)})`));
      remark(KEY_ADVICE);
    });
}

export function defineRestore(command: Command): void {
  command
    .argument("<file>", "a backup")
    .option("--data <dir>", "a new or empty data folder; by default your user's data directory (LOGICRAIL_DATA)")
    .option("--secret-keys <file>", "the `secret-keys` file of the installation that was backed up")
    .addHelpText("after", examples("restore logicrail.tar.gz --data /srv/logicrail --secret-keys ./secret-keys"))
    .action(async (given: string, options: { json?: boolean; data?: string; secretKeys?: string }) => {
      const { restore } = await import("../restore.ts");
      const [file, folder] = [resolve(given), dataFolder(options.data)];
      const result = await withProgress(`Reading ${given}`, (onProgress) =>
        restore({ file, folder, secretKeysFile: options.secretKeys, onProgress }),
      );
      const { createdAt, projects, lockedSecrets, shards } = result;
      const start = `${shards > 1 ? `LOGICRAIL_SHARDS=${shards} ` : ""}logicrail up --data ${folder}`;
      print(
        options,
        { folder, ...result },
        () =>
          `${safe(`Restored the state of ${createdAt}. Projects: ${projects.join(", ") || "none"}`)}\nStart it with: ${safe(start)}`,
      );
      if (lockedSecrets.length === 0) return;
      remark(
        `No key at hand opens these secrets: ${lockedSecrets.join(", ")}\nAdd the old key as a line of ${folder}/secret-keys before you start, or set them again.`,
      );
    });
}
