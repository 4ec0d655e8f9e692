import { once } from "node:events";
import MailComposer from "nodemailer/lib/mail-composer";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import { failure } from "../error.ts";
import type { Pooled } from "../pool.ts";
import type { Reach } from "../reach/reach.ts";
import type { ServerUrl } from "../server-url.ts";
import type { TlsOptions } from "../tls.ts";
import type { Mail } from "./host.ts";

export interface Smtp extends Pooled {
  isSecure: boolean;
  /** Resolves to the message's id, or to nothing if the server had had enough of this connection and took no mail. */
  send(mail: Mail, attached: Uint8Array): Promise<string | undefined>;
}

/** Servers drop a connection that has been idle, or has carried many messages. */
const WORN_OUT = ["ECONNECTION", "ESOCKET", "421"];

type SmtpError = Error & { code?: string; responseCode?: number; command?: string };

function compose({ attachments, ...mail }: Mail, attached: Uint8Array): ReturnType<MailComposer["compile"]> {
  let end = 0;
  return new MailComposer({
    ...mail,
    attachments: attachments.map(({ size, ...rest }) => {
      end += size;
      return { ...rest, content: Buffer.from(attached.subarray(end - size, end)) };
    }),
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
}

/** The code is the server's own, such as 550, where it gave one. */
function fromSmtp({ message, code = "ESMTP", responseCode, command }: SmtpError): Error {
  const advice = command === "STARTTLS" ? "; for a server without TLS, add ?starttls=off to the url" : "";
  return failure(String(responseCode ?? code), message + advice);
}

export async function openSmtp(server: ServerUrl, starttls: string, tls: TlsOptions, reach: Reach): Promise<Smtp> {
  const { host, port, scheme, username, password } = server;
  const socket = reach.connect(host, port);
  await once(socket, "connect");
  const smtp = new SMTPConnection({
    connection: socket,
    host,
    port,
    secure: scheme === "smtps",
    requireTLS: starttls === "required",
    ignoreTLS: starttls === "off",
    tls,
  });

  let isOpen = true;
  let sentCount = 0;
  let failStep: ((error: Error) => void) | undefined;
  function close(error: Error = failure("ECONNECTION", "the connection was closed")): void {
    if (!isOpen) return;
    isOpen = false;
    failStep?.(error);
    smtp.close();
    socket.destroy();
  }
  smtp.on("error", (error: SmtpError) => close(fromSmtp(error))).on("end", () => close());

  /** After a failure the server may still hold half of a message, so the connection is not used again. */
  const step = <Value>(run: (done: (error?: SmtpError | null, value?: Value) => void) => void): Promise<Value> =>
    new Promise((resolve, reject) => {
      failStep = reject;
      run((error, value) => (error ? close(fromSmtp(error)) : resolve(value as Value)));
    });

  await step((done) => smtp.connect(done));
  if (username) await step((done) => smtp.login({ user: username, pass: password }, done));

  return {
    isSecure: smtp.secure,
    isUsable: () => isOpen,
    close: () => close(),
    async send(mail, attached) {
      const message = compose(mail, attached);
      const messageId = message.messageId();
      const content = message.createReadStream();
      const isReused = sentCount++ > 0;
      const sent = await step<SMTPConnection.SentMessageInfo>((done) =>
        smtp.send(message.getEnvelope(), content, done),
      ).catch((error) => {
        if (!isReused || content.readableEnded || !WORN_OUT.includes(error.code)) throw error;
      });
      if (!sent) return undefined;
      const { accepted, rejected, rejectedErrors: [first] = [] } = sent;
      if (!first) return messageId;
      const text = `the mail went to ${accepted.length} of its receivers, but not to ${rejected.join(", ")}: ${first.response}`;
      // Another attempt would send it again to those who have it.
      throw Object.assign(failure(String(first.responseCode), text), { retryable: false });
    },
  };
}
