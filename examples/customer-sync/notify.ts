import { HttpAgent } from "logicrail/sdk";
import type { Summary } from "./load";

export async function main(summary: Summary): Promise<Summary> {
  const crm = await HttpAgent.acquire("crm");
  const response = await crm.fetch("imports", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(summary),
  });
  if (!response.ok) throw new Error(`The CRM answered ${response.status}: ${await response.text()}`);
  return summary;
}
