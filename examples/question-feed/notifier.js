import { EventAgent, HttpAgent, LocalStorageAgent } from "logicrail/sdk";
import { writeDocument } from "./couch.js";

export async function main({ document }) {
  const { _id: id, announced, question } = document;
  if (announced) return { id, announced: false };

  // Remembered here first, so that a failure to write to CouchDB does not make the retry post again.
  if (!(await LocalStorageAgent.get(`posted ${id}`))) {
    const chat = await HttpAgent.acquire("chat");
    const response = await chat.fetch("", {
      method: "POST",
      headers: { "content-type": "application/json" },
      // Titles come with & < and > escaped, as Slack wants them.
      body: JSON.stringify({ text: `<${question.link}|${question.title}>` }),
    });
    if (!response.ok) throw new Error(`The chat answered ${response.status}`);
    await LocalStorageAgent.putJson(`posted ${id}`, true, 86_400);
  }
  await writeDocument({ ...document, announced: true });
  await EventAgent.emit([{ labelName: "QuestionAnnounced", sourceDID: `question ${id}`, targetDID: "chat" }]);
  return { id, announced: true };
}
