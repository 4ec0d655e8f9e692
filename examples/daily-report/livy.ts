import { HttpAgent } from "logicrail/sdk";

export interface Batch {
  id: number;
  name: string | null;
  state: string;
  appId: string | null;
}

/** A GET, or with a body a POST. */
export async function askLivy<Reply>(path: string, body?: object): Promise<Reply> {
  const livy = await HttpAgent.acquire("livy");
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await livy.fetch(path, body && post);
  if (response.ok) return (await response.json()) as Reply;
  const error = new Error(`Livy answered ${response.status}: ${await response.text()}`);
  // Livy forgets a batch some time after its end, and asking again cannot bring it back.
  throw Object.assign(error, { retryable: response.status !== 404 });
}
