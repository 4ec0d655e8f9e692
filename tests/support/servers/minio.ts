import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { tempFolder } from "../folder.ts";
import { freePort } from "../ports.ts";

export interface Minio {
  /** A files agent for the folder `in` of the bucket. */
  agent: { type: "files"; url: string; endpoint: string; username: string; password: string };
  bucket: string;
  /** For use outside the product. */
  client: S3Client;
}

export async function startMinio(): Promise<Minio> {
  const [username, password, bucket] = ["tester", 's3c"r/et+123', "drops"];
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const folder = tempFolder();
  const off = { MINIO_UPDATE: "off", MINIO_BROWSER: "off", MINIO_CALLHOME_ENABLE: "off" };
  const env = { ...off, HOME: folder, MINIO_ROOT_USER: username, MINIO_ROOT_PASSWORD: password };
  const args = ["server", `${folder}/data`, "--address", `127.0.0.1:${port}`];
  const child = await startChild(await findProgram("minio"), args, { env, ready: port });
  const credentials = { accessKeyId: username, secretAccessKey: password };
  const client = new S3Client({ endpoint, region: "us-east-1", forcePathStyle: true, credentials, maxAttempts: 1 });
  await child.until(() => client.send(new CreateBucketCommand({ Bucket: bucket })).catch(() => false));
  return { agent: { type: "files", url: `s3://${bucket}/in`, endpoint, username, password }, bucket, client };
}
