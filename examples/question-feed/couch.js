import { HttpAgent } from "logicrail/sdk";

/** Gives undefined if there is no such document. */
export async function readDocument(id) {
  const response = await (await HttpAgent.acquire("couch")).fetch(id);
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(`CouchDB answered ${response.status}: ${await response.text()}`);
  return response.json();
}

/** Gives the document with its new `_rev`. A conflict throws, and the retry reads it afresh. */
export async function writeDocument(document) {
  const couch = await HttpAgent.acquire("couch");
  const response = await couch.fetch(document._id, { method: "PUT", body: JSON.stringify(document) });
  if (!response.ok) throw new Error(`CouchDB answered ${response.status}: ${await response.text()}`);
  return { ...document, _rev: (await response.json()).rev };
}
