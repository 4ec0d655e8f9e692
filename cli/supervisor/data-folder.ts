import { randomBytes } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { Problem } from "../../shared/model/problem.ts";
import { formatSize } from "../../shared/model/units.ts";

const FORMAT = 1;
const NEEDED_BYTES = 64 * 2 ** 20;

const formatSchema = z.object({ format: z.int() });
const unitSchema = formatSchema.extend({ token: z.string().min(1) });
type Unit = z.output<typeof unitSchema>;

/** What `up` keeps in its data folder. */
export const dataPaths = (folder: string): Record<"unit" | "secretKeys" | "valkey" | "clickhouse", string> => ({
  unit: join(folder, "unit.json"),
  /** One key a line, the current one first. */
  secretKeys: join(folder, "secret-keys"),
  valkey: join(folder, "valkey"),
  clickhouse: join(folder, "clickhouse"),
});

/** Only its owner can read the file, and after a crash it is whole or absent. */
export function writePrivateFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, `${text}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  const parent = openSync(dirname(path), "r");
  fsyncSync(parent);
  closeSync(parent);
}

export function whyDiskIsFull(folder: string): string | undefined {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize >= NEEDED_BYTES) return undefined;
  const free = Math.floor((bavail * bsize) / 2 ** 20);
  return `The disk that holds ${folder} is full: ${free} MB are free, and ${formatSize(NEEDED_BYTES)} are needed. Free some space.`;
}

/** Undefined for a folder that was never used. Changes nothing. */
export function readUnit(folder: string): Unit | undefined {
  const path = dataPaths(folder).unit;
  if (!existsSync(path)) return undefined;
  try {
    const stored: unknown = JSON.parse(readFileSync(path, "utf8"));
    const { format } = formatSchema.parse(stored);
    if (format <= FORMAT) return unitSchema.parse(stored);
    throw new Problem(
      409,
      `${folder} was written by a newer Logicrail, in format ${format}; this one reads format ${FORMAT}. ` +
        "Upgrade Logicrail, or choose another folder with --data.",
    );
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
    throw new Problem(409, `${path} is damaged. Restore it from a backup, or delete it to get a new token.`);
  }
}

/** Makes what a locked data folder lacks. The token and the first key are made once. */
export function prepareDataFolder(folder: string): { token: string; secretKeys: string[] } {
  const paths = dataPaths(folder);
  const random = (): string => randomBytes(32).toString("hex");
  const unit = readUnit(folder) ?? { format: FORMAT, token: random() };
  if (!existsSync(paths.unit)) writePrivateFile(paths.unit, JSON.stringify(unit));
  if (!existsSync(paths.secretKeys)) writePrivateFile(paths.secretKeys, random());
  for (const path of [paths.valkey, paths.clickhouse]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const lines = readFileSync(paths.secretKeys, "utf8").split("\n");
  return { token: unit.token, secretKeys: lines.map((line) => line.trim()).filter(Boolean) };
}
