import { randomUUID } from "node:crypto";
import { open, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import manifest from "../../../package.json" with { type: "json" };
import { BACKUP_FORMAT, writeArchive } from "../../../shared/backup/archive.ts";
import { snapshotRedis } from "../../../shared/backup/redis-snapshot.ts";
import { Problem } from "../../../shared/model/problem.ts";
import type { ServiceContext } from "../../../shared/service/service.ts";
import { type Route, route } from "../route.ts";

/** A tar needs each size first, and Redis's fork should not have to wait for a slow download. */
async function spool(bytes: AsyncIterable<Buffer>): Promise<{ size: number; archive: Readable }> {
  const path = join(tmpdir(), `logicrail-${randomUUID()}.rdb`);
  const file = await open(path, "wx+", 0o600);
  try {
    // With no name, the file cannot outlive this process.
    await rm(path);
    await writeFile(file, bytes);
    return { size: (await file.stat()).size, archive: file.createReadStream({ start: 0 }) };
  } catch (error) {
    await file.close();
    throw error instanceof Problem
      ? error
      : new Problem(507, `The snapshot of Redis could not be kept in ${tmpdir()}: ${(error as Error).message}`);
  }
}

export function backupRoutes({ redis, history, settings }: ServiceContext): Route[] {
  return [
    route({
      method: "POST",
      path: "/backup",
      summary: "Take a copy of Redis and history as of one moment; gzip it for `logicrail restore`",
      access: "administrator",
      audit: "backup.create",
      response: "application/x-tar",
      async handle() {
        if ("nodes" in redis.client)
          throw new Problem(
            501,
            "A Redis Cluster has no snapshot of one moment. Back up its nodes and ClickHouse with their own tools.",
          );
        const { options } = redis.client;
        const taken = Promise.withResolvers<void>();
        const spooled = Promise.withResolvers<Awaited<ReturnType<typeof spool>>>();
        spooled.promise.catch(taken.reject);
        let createdAt = "";
        // History stores nothing meanwhile, so the journal in Redis's snapshot begins exactly where its tables end.
        const tables = await history
          .snapshot(async () => {
            spooled.resolve(spool(snapshotRedis(options, taken.resolve)));
            await taken.promise;
            createdAt = new Date().toISOString();
          })
          .catch((error) => {
            spooled.promise.then(
              ({ archive }) => archive.destroy(),
              () => {},
            );
            throw error;
          });
        const rdb = await spooled.promise.catch((error) => {
          tables.archive.destroy();
          throw error;
        });
        const description = {
          format: BACKUP_FORMAT,
          version: manifest.version,
          createdAt,
          database: options.db ?? 0,
          shards: settings.shards,
        };
        return writeArchive(description, { "redis.rdb": rdb, "history.tar": tables });
      },
    }),
  ];
}
