import { fileURLToPath } from "node:url";
import { startChild } from "./child.ts";
import { tempFolder } from "./folder.ts";
import { freePort } from "./ports.ts";

const FRONT = fileURLToPath(new URL("clickhouse-front.ts", import.meta.url));

export interface ClickHouse {
  /** For `LOGICRAIL_CLICKHOUSE_URL`. */
  url: string;
  port: number;
  folder: string;
  /** The rows of a statement, as objects. */
  query(statement: string): Promise<Record<string, unknown>[]>;
}

/** chdb behind ClickHouse's HTTP interface, in a process of its own, so that it outlives the services that use it. */
export async function startClickHouse(): Promise<ClickHouse> {
  const folder = tempFolder();
  const port = await freePort();
  await startChild(process.execPath, [FRONT, folder, String(port)], { ready: port, env: { UV_THREADPOOL_SIZE: "16" } });
  const url = `http://127.0.0.1:${port}/logicrail`;
  return {
    url,
    port,
    folder,
    async query(statement) {
      const body = /^\s*SELECT/.test(statement) ? `${statement} FORMAT JSONEachRow` : statement;
      const response = await fetch(url, { method: "POST", body });
      const lines = await response.text();
      if (!response.ok) throw new Error(lines);
      return lines.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
    },
  };
}
