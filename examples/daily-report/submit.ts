import { type FilePayload, ProcessAgent } from "logicrail/sdk";
import { askLivy, type Batch } from "./livy";

type Args = FilePayload & Record<"BUCKET" | "APPLICATION" | "FIRST_LOOK", string>;

async function findBatch(name: string): Promise<Batch | undefined> {
  for (let from = 0; ; ) {
    const { sessions } = await askLivy<{ sessions: Batch[] }>(`batches?from=${from}&size=100`);
    const found = sessions.find((batch) => batch.name === name);
    if (found || sessions.length === 0) return found;
    from += sessions.length;
  }
}

export async function main({ path, version, BUCKET, APPLICATION, FIRST_LOOK }: Args) {
  const [input, output] = [`${BUCKET}/${path}`, `${BUCKET}/summaries/${path}`];
  // The name is how a retry finds a batch whose reply was lost.
  const name = `${path} ${version}`;
  const request = { name, file: APPLICATION, args: [`s3a://${input}`, `s3a://${output}`] };
  const { id } = (await findBatch(name)) ?? (await askLivy<Batch>("batches", request));
  await ProcessAgent.invoke("follow", { id, input: `s3://${input}`, output: `s3://${output}` }, { delay: FIRST_LOOK });
  return { batch: id };
}
