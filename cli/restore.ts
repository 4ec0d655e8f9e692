import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Redis } from "ioredis";
import { findProgram } from "../infra/toolchain/find-program.js";
import { restoreHistory } from "../services/history/backup.ts";
import { type BackupManifest, readArchive } from "../shared/backup/archive.ts";
import { requireKnownFormat } from "../shared/catalog/format.ts";
import { KEYS } from "../shared/catalog/layout.ts";
import { Problem } from "../shared/model/problem.ts";
import { createKeyring, type Keyring } from "../shared/secrets/keyring.ts";
import { createLog } from "../shared/telemetry/log.ts";
import { megabytes } from "./backup.ts";
import { dataPaths, prepareDataFolder, writePrivateFile } from "./supervisor/data-folder.ts";
import { lockDataFolder } from "./supervisor/folder-lock.ts";
import { keepRunning } from "./supervisor/keep-running.ts";
import { launchValkey } from "./supervisor/valkey.ts";

/** Everything is put together here, and moved into place only when it has loaded. */
const STAGE = "restoring";
const BASE_FILE = "appendonly.aof.1.base.rdb";
/** What a data folder may hold and still count as unused. */
const HARMLESS = new Set(["secret-keys", "up.sock", "lost+found", STAGE]);

interface RestoreOptions {
  /** Both are absolute. */
  file: string;
  folder: string;
  secretKeysFile?: string;
  onProgress(label: string): void;
}

interface Contents {
  projects: string[];
  /** Secrets, as `PROJECT/NAME`, that none of the keys at hand opens. */
  lockedSecrets: string[];
}

const keysIn = (text: string): string[] =>
  text
    .split(/[\r\n,]/)
    .map((key) => key.trim())
    .filter(Boolean);

function opens(keyring: Keyring, [field, sealed]: [string, string]): boolean {
  const [project = "", name = ""] = field.split("/");
  try {
    keyring.open(project, name, sealed);
    return true;
  } catch {
    return false;
  }
}

/** Loads the snapshot as `up` will, so that one which this Valkey cannot read is refused now. */
async function loadRedis(folder: string, { database }: BackupManifest, keyring: Keyring): Promise<Contents> {
  writeFileSync(join(folder, "appendonlydir", "appendonly.aof.manifest"), `file ${BASE_FILE} seq 1 type b\n`, {
    flush: true,
  });
  const [program, log] = [await findProgram("valkey-server"), createLog({ level: "silent", name: "restore" })];
  const valkey = keepRunning({
    name: "valkey",
    launch: () => launchValkey({ program, folder, socket: "valkey.sock", log }),
    log,
    diagnose: () => undefined,
  });
  const client = new Redis({ path: join(folder, "valkey.sock"), lazyConnect: true });
  try {
    await valkey.started;
    if (database !== 0) await client.swapdb(0, database);
    requireKnownFormat(Number(await client.hget(KEYS.state, "format")));
    // The first change would wait for the processes of the installation that was backed up.
    await client.del(KEYS.copies);
    const secrets = Object.entries(await client.hgetall(KEYS.secrets));
    return {
      projects: (await client.hkeys(KEYS.current)).sort(),
      lockedSecrets: secrets.filter((each) => !opens(keyring, each)).map(([field]) => field),
    };
  } finally {
    client.disconnect();
    await valkey.stop(60_000);
  }
}

async function claim(folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (readdirSync(folder).some((name) => !HARMLESS.has(name))) {
    throw new Problem(
      409,
      `${folder} is not empty, and a restore never overwrites data. Name a new folder with --data.`,
    );
  }
  await lockDataFolder(folder);
  rmSync(STAGE, { recursive: true, force: true });
}

/** Makes a data folder for `up` from a backup. If it fails, the folder is as empty as it was. */
export async function restore({
  file,
  folder,
  secretKeysFile,
  onProgress,
}: RestoreOptions): Promise<BackupManifest & Contents> {
  const paths = dataPaths(folder);
  const keyFiles = [...(secretKeysFile ? [secretKeysFile] : []), ...[paths.secretKeys].filter(existsSync)];
  const keys = [...new Set(keyFiles.flatMap((path) => keysIn(readFileSync(path, "utf8"))))];
  const keyring = createKeyring([...keys, ...keysIn(process.env.LOGICRAIL_SECRET_KEYS ?? "")]);
  if (!existsSync(file)) throw new Problem(404, `There is no file ${file}`);
  await claim(folder);

  // Relative to the data folder, which is now the working directory, since a socket's path must be short.
  const staged = dataPaths(STAGE);
  const targets = {
    "redis.rdb": join(staged.valkey, "appendonlydir", BASE_FILE),
    "history.tar": join(STAGE, "history.tar"),
  };
  try {
    mkdirSync(join(staged.valkey, "appendonlydir"), { recursive: true, mode: 0o700 });
    const input = createReadStream(file, { highWaterMark: 2 ** 20 });
    const manifest = await readArchive(input, (name, bytes) => {
      const done = pipeline(bytes, createWriteStream(targets[name], { flush: name === "redis.rdb" }));
      bytes.on("data", () => onProgress(`Reading ${file}: ${megabytes(input.bytesRead)}`));
      return done;
    });
    onProgress("Loading Redis's data");
    const contents = await loadRedis(staged.valkey, manifest, keyring);
    onProgress("Loading history");
    await restoreHistory({
      clickhouseUrl: `chdb:${join(folder, staged.clickhouse)}`,
      archive: createReadStream(targets["history.tar"]),
    });
    if (keys.length > 0) writePrivateFile(paths.secretKeys, keys.join("\n"));
    renameSync(staged.clickhouse, paths.clickhouse);
    renameSync(staged.valkey, paths.valkey);
    prepareDataFolder(folder);
    return { ...manifest, ...contents };
  } finally {
    rmSync(STAGE, { recursive: true, force: true });
  }
}
