import { setTimeout as sleep } from "node:timers/promises";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { startMinio } from "../../../tests/support/servers/minio.ts";
import { totalOf } from "../../harness/stored.ts";
import { catchUp } from "../catch-up.ts";
import { type CreateSources, type Feed, workProcess, workProject } from "../source.ts";

/** Every poll lists every object, so the bucket grows slowly. */
const PAUSE_MS = 100;

export const createSources: CreateSources = async () => {
  const { agent, bucket, client } = await startMinio();

  async function feed({ installation, ledger, next }: Feed): Promise<void> {
    while (await next()) {
      const item = ledger.open();
      await client.send(new PutObjectCommand({ Bucket: bucket, Key: `in/${item}.json`, Body: "{}" }));
      ledger.record(item, { kind: "accepted" });
      await sleep(PAUSE_MS);
    }
    await catchUp(ledger.accepted, () => totalOf(installation.client, "/executions?project=file"));
  }

  const files = workProject({
    project: "file",
    agents: { drops: agent },
    processes: { work: workProcess("slow", "", ["item.js"]) },
    triggers: { drop: { type: "file", agent: "drops", every: "1s", processes: ["work"] } },
  });
  return { file: { files, labels: ["Begun", "Done"], isRemembered: true, feed } };
};
