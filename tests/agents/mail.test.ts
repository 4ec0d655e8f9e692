import { afterAll, beforeAll, expect, test } from "vitest";
import { openTestAgents } from "../support/agents.ts";
import { startFaultProxy } from "../support/fault-proxy.ts";
import { createCertificates } from "../support/servers/certificates.ts";
import { startSmtp } from "../support/servers/smtp.ts";

let agents;
let tls;
let plain;
beforeAll(async () => {
  [agents, tls, plain] = await Promise.all([openTestAgents(), createCertificates(), startSmtp()]);
});
afterAll(() => agents.close());

/** Logic that is handed `send`, and a mail that lacks only a receiver. */
const withMail = (logic) => `async (args) => (${logic})(
  (await MailAgent.acquire("it")).send,
  () => new Mail.Mail().setSender("shop@example.com").setSubject("Hello").setBody("Text"),
  args,
)`;
const run = (config, logic, args) => agents.run({ it: { type: "mail", ...config } }, withMail(logic), args);
const sendOne = (send, mail) => send(mail().setReceivers("a@example.com"));

test("sends to every receiver, with attachments, and B7: text adds no header", async () => {
  const { messageId } = await run({ url: plain.url }, (send, mail) =>
    send(
      mail()
        .setReceivers("a@example.com", 'A "x"\r\nBcc: evil@example.com')
        .setReceivers("b@example.com")
        .setCC("c@example.com")
        .setBCC("hidden@example.com")
        .setReplyTo("help@example.com", "Help")
        .setSubject("Grüße\r\nX-Evil: 1")
        .setBody("one\n.\ntwo")
        .setHtmlBody("<b>one</b>")
        .addAttachment("a.bin", new Uint8Array([0, 255, 128]))
        .addAttachment("b.csv", "x,y"),
    ),
  );
  const { from, to, raw } = plain.received.at(-1);
  expect([from, to]).toEqual(["shop@example.com", ["a", "b", "c", "hidden"].map((name) => `${name}@example.com`)]);
  for (const part of [
    messageId,
    "Reply-To: Help <help@example.com>",
    "one\r\n.\r\ntwo",
    "<b>one</b>",
    "AP+A",
    btoa("x,y"),
    "Gr=C3=BC=C3=9Fe",
  ]) {
    expect(raw).toContain(part);
  }
  expect(raw).not.toMatch(/^(Bcc|X-Evil):|hidden@/m);
});

test("a mail that lacks a part, or has two addresses in one, is a TypeError", async () => {
  const errors = await run({ url: plain.url }, (send, mail) =>
    Promise.all(
      [
        mail(),
        ...["from", "subject", "text"].map((part) =>
          Object.assign(mail().setReceivers("a@example.com"), { [part]: undefined }),
        ),
        mail().setReceivers("a@example.com, b@example.com"),
      ].map((each) => caught(send(each))),
    ),
  );
  const texts = ["a receiver", "a sender", "a subject", "a body", "one address"];
  expect(errors).toMatchObject(texts.map((text) => ({ name: "TypeError", message: expect.stringContaining(text) })));
});

test("a refused receiver gives the server's code, and a mail that others got is not to be retried", async () => {
  const [all, some, after] = await run({ url: plain.url }, async (send, mail) => [
    await caught(send(mail().setReceivers("nobody@example.com"))),
    await caught(send(mail().setReceivers("nobody@example.com").setCC("a@example.com"))),
    await caught(send(mail().setReceivers("a@example.com"))),
  ]);
  expect([all.code, all.retryable, after]).toEqual(["550", undefined, "no error"]);
  expect(some).toMatchObject({
    code: "550",
    retryable: false,
    message: expect.stringContaining("not to nobody@example.com"),
  });
});

test.each([false, true])("TLS is used and verified (from the first byte: %s)", async (implicit) => {
  const { url, received } = await startSmtp({ ...tls, implicit });
  await run({ url, ca: tls.ca }, sendOne);
  expect(received).toMatchObject([{ wasEncrypted: true }]);
  expect((await agents.trial({ type: "mail", url, ca: tls.ca })).found).toBe("signed in over TLS");
  expect((await agents.trial({ type: "mail", url })).advice).toMatch(/private authority/);
});

test("where TLS is required, a server without it gets no password", async () => {
  expect((await agents.trial({ type: "mail", url: `${plain.url}?starttls=required` })).error).toMatch(/STARTTLS/);
});

test("A1: a password that the server quotes is hidden", async () => {
  agents.setSecret("WRONG", 'wr0"n/g+123');
  const url = `smtp://app:\${secret.WRONG}@127.0.0.1:${plain.port}`;
  const error = await run({ url }, (send, mail) => caught(send(mail().setReceivers("a@example.com"))));
  expect(error).toMatchObject({ code: "535", message: expect.stringContaining("Wrong password [redacted]") });
});

test("many tasks send at once, and connections that the server closed are replaced", async () => {
  const proxy = await startFaultProxy(plain.port);
  const url = plain.url.replace(`:${plain.port}`, `:${proxy.port}`);
  const start = await agents.define({ it: { type: "mail", url } }, withMail(sendOne));
  const before = plain.received.length;
  const [{ edges }] = await Promise.all(Array.from({ length: 20 }, () => start()));
  expect(edges).toEqual([
    { label: "writes", source: "process:test/test", target: `mail:smtp://127.0.0.1:${proxy.port}` },
  ]);
  proxy.cut();
  expect((await start()).attempt.error).toBeUndefined();
  expect(plain.received.length - before).toBe(21);
});
