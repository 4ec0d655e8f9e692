import { posix } from "node:path";
import type { FileEntryWithStats, Stats } from "ssh2";
import type { Content } from "../bytes.ts";
import type { Reach } from "../reach/reach.ts";
import type { ResolvedAgent } from "../resolve.ts";
import type { ServerUrl } from "../server-url.ts";
import { openSftpSession, type SftpSession } from "./sftp-session.ts";
import {
  chunksOf,
  entryOf,
  type FileStore,
  foldersOf,
  isInside,
  isListed,
  outsideRoot,
  partialBeside,
} from "./store.ts";

/** Every server must take requests of this size. Many are kept in flight, or each would cost a round trip. */
const BLOCK_BYTES = 32_768;
const BLOCKS_A_CHUNK = 16;
const CHUNKS_IN_FLIGHT = 4;

/** A session as one call uses it. */
interface Place {
  /** Rejects as soon as the call is aborted. */
  ask: SftpSession["ask"];
  /** For tidying up, which goes on after an abort. Never rejects. */
  tidy(request: Parameters<SftpSession["ask"]>[0]): Promise<unknown>;
  /** Follows every link, and checks where that led. */
  real(path: string): Promise<string>;
  /** Follows no link in the last place. */
  inRealFolder(path: string): Promise<string>;
}

/** Fills `block`, unless the file ends first. A server may give less than it was asked for at any time. */
async function readBlock({ ask }: Place, file: Buffer, block: Buffer, position: number): Promise<number> {
  let filled = 0;
  while (filled < block.length) {
    const count = await ask<number>((sftp, done) =>
      sftp.read(file, block, filled, block.length - filled, position + filled, done),
    );
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

async function readChunk(place: Place, file: Buffer, position: number, blocks: number): Promise<Buffer> {
  const chunk = Buffer.allocUnsafeSlow(blocks * BLOCK_BYTES);
  const counts = await Promise.all(
    Array.from({ length: blocks }, (_, index) => index * BLOCK_BYTES).map((start) =>
      readBlock(place, file, chunk.subarray(start, start + BLOCK_BYTES), position + start),
    ),
  );
  const short = counts.findIndex((count) => count < BLOCK_BYTES);
  return short < 0 ? chunk : chunk.subarray(0, short * BLOCK_BYTES + (counts[short] as number));
}

async function* readFile(place: Place, file: Buffer): AsyncIterable<Uint8Array> {
  // Most files are small, and should not cost a whole window of requests.
  const first = await readChunk(place, file, 0, 1);
  if (first.length > 0) yield first;
  if (first.length < BLOCK_BYTES) return;
  const ahead: Promise<Buffer>[] = [];
  for (let position = BLOCK_BYTES; ; ) {
    for (; ahead.length < CHUNKS_IN_FLIGHT; position += BLOCKS_A_CHUNK * BLOCK_BYTES) {
      ahead.push(readChunk(place, file, position, BLOCKS_A_CHUNK));
      ahead.at(-1)?.catch(() => {});
    }
    const chunk = await (ahead.shift() as Promise<Buffer>);
    if (chunk.length > 0) yield chunk;
    if (chunk.length < BLOCKS_A_CHUNK * BLOCK_BYTES) return;
  }
}

async function writeFile({ ask, tidy }: Place, path: string, content: Content): Promise<void> {
  const file = await ask<Buffer>((sftp, done) => sftp.open(path, "w", done));
  const inFlight: Promise<void>[] = [];
  let size = 0;
  try {
    for await (const chunk of chunksOf(content)) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
        if (inFlight.length >= CHUNKS_IN_FLIGHT * BLOCKS_A_CHUNK) await inFlight.shift();
        inFlight.push(
          ask((sftp, done) =>
            sftp.write(file, bytes, start, Math.min(BLOCK_BYTES, bytes.length - start), size + start, done),
          ),
        );
        inFlight.at(-1)?.catch(() => {});
      }
      size += bytes.length;
    }
    await Promise.all(inFlight);
  } catch (error) {
    void tidy((sftp, done) => sftp.close(file, done));
    throw error;
  }
  await ask((sftp, done) => sftp.close(file, done));
}

/** Plain SFTP will not rename over a file. OpenSSH's extension does; elsewhere the old file is first put aside. */
async function replace({ ask, tidy }: Place, partial: string, target: string): Promise<void> {
  const isDone = await ask((sftp, done) => sftp.ext_openssh_rename(partial, target, done)).then(
    () => true,
    () => false,
  );
  if (isDone) return;
  const old = (await tidy((sftp, done) => sftp.lstat(target, done))) as Stats | undefined;
  const aside = old && !old.isDirectory() && partialBeside(target);
  if (aside) await ask((sftp, done) => sftp.rename(target, aside, done));
  try {
    await ask((sftp, done) => sftp.rename(partial, target, done));
  } catch (error) {
    if (aside) await tidy((sftp, done) => sftp.rename(aside, target, done));
    throw error;
  }
  if (aside) await tidy((sftp, done) => sftp.unlink(aside, done));
}

export function openSftpStore(
  server: ServerUrl,
  config: ResolvedAgent<"files">["config"],
  hostKeys: string[],
  reach: Reach,
): FileStore {
  /** No path, or one that starts with `/~`, is in the user's home. */
  const root = server.path.replace(/^$|^\/~(?=\/|$)/, ".");
  let current: Promise<SftpSession> | undefined;

  async function enter(signal: AbortSignal): Promise<Place> {
    if (!current) {
      current = openSftpSession(server, config, hostKeys, reach);
      const forget = (): void => {
        current = undefined;
      };
      current.then(({ closed }) => closed).then(forget, forget);
    }
    signal.throwIfAborted();
    const aborts = new Set<(reason: unknown) => void>();
    signal.addEventListener("abort", () => {
      for (const abort of aborts) abort(signal.reason);
    });
    const abortable = <Value>(work: Promise<Value>): Promise<Value> =>
      new Promise((resolve, reject) => {
        aborts.add(reject);
        work.then(resolve, reject).finally(() => aborts.delete(reject));
      });
    const session = await abortable(current);
    const ask: Place["ask"] = (request) =>
      signal.aborted ? Promise.reject(signal.reason) : abortable(session.ask(request));
    const realpath = (path: string): Promise<string> => ask((sftp, done) => sftp.realpath(path, done));
    async function real(path: string): Promise<string> {
      const [top, found] = await Promise.all([realpath(root), realpath(posix.join(root, path))]);
      if (!isInside(top, found)) throw outsideRoot(path);
      return found;
    }
    return {
      ask,
      tidy: (request) => session.ask(request).catch(() => {}),
      real,
      inRealFolder: async (path) => posix.join(await real(posix.dirname(path)), posix.basename(path)),
    };
  }

  return {
    needsFolders: true,
    async *read(path, signal) {
      const place = await enter(signal);
      const found = await place.real(path);
      const file = await place.ask<Buffer>((sftp, done) => sftp.open(found, "r", done));
      try {
        yield* readFile(place, file);
      } finally {
        void place.tidy((sftp, done) => sftp.close(file, done));
      }
    },
    async write(path, content, signal) {
      const place = await enter(signal);
      const target = await place.inRealFolder(path);
      if (config.atomic === false) {
        const old = (await place.tidy((sftp, done) => sftp.lstat(target, done))) as Stats | undefined;
        return writeFile(place, old?.isSymbolicLink() ? await place.real(path) : target, content);
      }
      const partial = partialBeside(target);
      try {
        await writeFile(place, partial, content);
        await replace(place, partial, target);
      } catch (error) {
        void place.tidy((sftp, done) => sftp.unlink(partial, done));
        throw error;
      }
    },
    async remove(path, signal) {
      const { ask, inRealFolder } = await enter(signal);
      const target = await inRealFolder(path);
      const stats = await ask<Stats>((sftp, done) => sftp.lstat(target, done));
      await ask((sftp, done) => (stats.isDirectory() ? sftp.rmdir(target, done) : sftp.unlink(target, done)));
    },
    async makeFolders(path, signal) {
      const { ask, inRealFolder, real } = await enter(signal);
      for (const each of foldersOf(path)) {
        const folder = await inRealFolder(each);
        await ask((sftp, done) => sftp.mkdir(folder, done)).catch(async (error) => {
          const stats = await ask<Stats>((sftp, done) => sftp.stat(folder, done)).catch(() => undefined);
          if (!stats?.isDirectory()) throw error;
        });
      }
      await real(path);
    },
    async *list(path, signal) {
      const { ask, real, tidy } = await enter(signal);
      const found = await real(path);
      const folder = await ask<Buffer>((sftp, done) => sftp.opendir(found, done));
      try {
        for (;;) {
          const page = await ask<FileEntryWithStats[]>((sftp, done) => sftp.readdir(folder, done));
          yield page
            .filter(({ filename }) => isListed(filename))
            .map(({ filename, attrs }) => entryOf(filename, attrs, attrs.size, attrs.mtime * 1000));
        }
      } catch (error) {
        if ((error as { code?: string }).code !== "EOF") throw error;
      } finally {
        void tidy((sftp, done) => sftp.close(folder, done));
      }
    },
    async close() {
      await current?.then(
        (session) => session.close(),
        () => {},
      );
    },
  };
}
