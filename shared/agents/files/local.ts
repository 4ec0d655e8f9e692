import { constants, realpathSync } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { settingName } from "../../model/setting-name.ts";
import { READ_AHEAD_BYTES } from "../bytes.ts";
import { failure } from "../error.ts";
import {
  chunksOf,
  entryOf,
  type FileEntry,
  type FileStore,
  foldersOf,
  isInside,
  isListed,
  outsideRoot,
  partialBeside,
} from "./store.ts";

const PAGE_SIZE = 1000;

/** `file:NAME` is a folder of the files root. `file:///PATH` is an absolute path, which must lie in it. */
function folderOf(url: string, filesRoot: string | undefined): { top: string; folder: string } {
  if (!filesRoot)
    throw new Error(`file: agents are off; start with --files-root DIR, or set ${settingName("filesRoot")}`);
  const top = realpathSync(filesRoot);
  const path = percentDecode(url.replace(/^file:(\/\/)?/i, ""));
  const start = [top, resolve(filesRoot)].find((each) => isInside(each, resolve(each, path)));
  if (!start) throw new Error("the folder is not in the files root; file:NAME is the folder NAME in it");
  return { top, folder: resolve(start, path).slice(start.length).replace(/^\//, "") };
}

export function openLocalStore(url: string, filesRoot: string | undefined): FileStore {
  const { top, folder } = folderOf(url, filesRoot);

  /** Follows every link, and checks where that led. */
  async function real(path: string): Promise<string> {
    const [root, found] = await Promise.all([fs.realpath(join(top, folder)), fs.realpath(join(top, folder, path))]);
    if (!isInside(top, root) || !isInside(root, found)) throw outsideRoot(path);
    return found;
  }

  /** Follows no link in the last place, so that a link is itself replaced or removed. */
  const inRealFolder = async (path: string): Promise<string> => join(await real(dirname(path)), basename(path));

  /** Node's messages give this machine's paths, which are not logic's business. */
  function hidingPaths(path: string): (error: NodeJS.ErrnoException) => never {
    return (error) => {
      throw error.syscall
        ? failure(error.code ?? "EIO", `${error.message.replace(/^\w+: |, \w+( '.*)?$/gs, "")}: "${path}"`)
        : error;
    };
  }

  async function makeFolders(path: string): Promise<void> {
    for (const each of foldersOf(join(folder, path))) {
      const isBelowRoot = each.length > folder.length && each !== ".";
      const parent = await fs.realpath(join(top, dirname(each)));
      if (!isInside(top, parent)) throw outsideRoot(path);
      const place = isBelowRoot
        ? await inRealFolder(each.slice(folder.length).replace(/^\//, ""))
        : join(parent, basename(each));
      await fs.mkdir(place, { recursive: true });
    }
    await real(path);
  }

  async function write(
    path: string,
    chunks: AsyncIterable<Uint8Array> | Uint8Array[],
    signal: AbortSignal,
  ): Promise<void> {
    const target = await inRealFolder(path);
    const partial = partialBeside(target);
    try {
      await fs.writeFile(partial, chunks, { flag: "wx", flush: true, signal });
      await fs.rename(partial, target);
    } catch (error) {
      await fs.rm(partial, { force: true });
      throw error;
    }
  }

  async function remove(path: string): Promise<void> {
    const target = await inRealFolder(path);
    await ((await fs.lstat(target)).isDirectory() ? fs.rmdir(target) : fs.unlink(target));
  }

  return {
    needsFolders: true,
    async *read(path, signal) {
      let file: fs.FileHandle | undefined;
      try {
        // Opening a named pipe would otherwise block one of Node's few threads for good.
        file = await fs.open(await real(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
        const stats = await file.stat();
        if (!stats.isFile()) throw failure("NOT_A_FILE", `"${path}" is not a file`);
        yield* file.createReadStream({ highWaterMark: Math.min(stats.size + 4096, READ_AHEAD_BYTES), signal });
      } catch (error) {
        hidingPaths(path)(error as Error);
      } finally {
        await file?.close();
      }
    },
    write: (path, content, signal) => write(path, chunksOf(content), signal).catch(hidingPaths(path)),
    remove: (path) => remove(path).catch(hidingPaths(path)),
    makeFolders: (path) => makeFolders(path).catch(hidingPaths(path)),
    async *list(path, signal, needsVersion) {
      const place = await real(path).catch(hidingPaths(path));
      let page: Promise<FileEntry | undefined>[] = [];
      const take = async (): Promise<FileEntry[]> => (await Promise.all(page)).filter((entry) => entry !== undefined);
      for await (const entry of await fs.opendir(place, { bufferSize: PAGE_SIZE }).catch(hidingPaths(path))) {
        const { name } = entry;
        if (!isListed(name)) continue;
        page.push(
          needsVersion?.(name)
            ? fs.lstat(join(place, name)).then(
                (stats) => entryOf(name, stats, stats.size, stats.mtimeMs),
                () => undefined,
              )
            : Promise.resolve(entryOf(name, entry, 0, 0)),
        );
        if (page.length < PAGE_SIZE) continue;
        yield await take();
        page = [];
        signal.throwIfAborted();
      }
      yield await take();
    },
    async close() {},
  };
}
