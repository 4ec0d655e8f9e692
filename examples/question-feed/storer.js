import { readDocument, writeDocument } from "./couch.js";

export async function main({ question }) {
  const id = String(question.question_id);
  const stored = await readDocument(id);
  if (JSON.stringify(stored?.question) === JSON.stringify(question)) return { document: stored };
  return { document: await writeDocument({ _id: id, announced: false, ...stored, question }) };
}
