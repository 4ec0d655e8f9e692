import { createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { Problem } from "../shared/model/problem.ts";
import type { Api } from "./api.ts";

export const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;

interface BackupOptions {
  api: Api;
  file: string;
  force?: boolean;
  onProgress(label: string): void;
}

/** The file appears only once it is whole and on the disk. Gives its size. */
export async function backUp({ api, file, force, onProgress }: BackupOptions): Promise<number> {
  if (existsSync(file) && !statSync(file).isFile())
    throw new Problem(409, `${file} is not a file; name one such as logicrail.tar.gz`);
  if (existsSync(file) && !force)
    throw new Problem(409, `${file} exists. Choose another name, or replace it with --force.`);
  const partial = `${file}.partial`;
  rmSync(partial, { force: true });
  // A path that cannot be written is refused before the server does any work.
  await (await open(partial, "wx", 0o600)).close();
  try {
    const body = await api.stream("POST", "/backup", { untimed: true });
    const output = createWriteStream(partial, { flush: true });
    // Most of it is history's, which is compressed already.
    const gzip = createGzip({ level: 1, chunkSize: 2 ** 18 });
    const done = pipeline(body, gzip, output);
    gzip.on("data", () => onProgress(`Writing ${file}: ${megabytes(output.bytesWritten)}`));
    await done.catch((error: Error) => {
      throw "syscall" in error
        ? error
        : new Problem(503, `The backup was cut off (${error.message}), and nothing was kept. Try again.`);
    });
    renameSync(partial, file);
    return output.bytesWritten;
  } finally {
    rmSync(partial, { force: true });
  }
}
