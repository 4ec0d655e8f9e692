import { LogicVariable, Mail, MailAgent } from "logicrail/sdk";
import type { Summary } from "./load";

export async function main({ path, rows, changed }: Summary): Promise<Summary> {
  const mailer = await MailAgent.acquire("mailer");
  await mailer.send(
    new Mail.Mail()
      .setSender(String(LogicVariable.get("FROM")), "Customer sync")
      .setReceivers(String(LogicVariable.get("TO")))
      .setSubject(`Customer sync: ${changed} new or changed`)
      .setBody(`${path} had ${rows} rows, of which ${changed} were new or changed.`),
  );
  return { path, rows, changed };
}
