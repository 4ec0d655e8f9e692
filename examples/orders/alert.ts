import { type FailurePayload, Mail, MailAgent } from "logicrail/sdk";

export async function main({ executionId, process, error, FROM, TO }: FailurePayload & Record<"FROM" | "TO", string>) {
  const mail = new Mail.Mail()
    .setSender(FROM, "Logicrail")
    .setReceivers(TO)
    .setSubject(`orders/${process} failed`)
    .setBody(`${error.message}\n\nlogicrail executions show ${executionId}`);
  await (await MailAgent.acquire("mailer")).send(mail);
}
