import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import type { Certificates } from "./certificates.ts";

export interface ReceivedMail {
  from: string;
  to: string[];
  raw: string;
  wasEncrypted: boolean;
}

export interface Smtp {
  url: string;
  port: number;
  password: string;
  received: ReceivedMail[];
}

/** It refuses receivers whose address starts with `nobody`, and quotes a wrong password, as careless servers do. */
export async function startSmtp(tls?: Certificates & { implicit?: boolean }): Promise<Smtp> {
  const password = 's3c"r/et+123';
  const received: ReceivedMail[] = [];
  const refusal = (responseCode: number, message: string): Error => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    ...(tls ? { key: tls.key, cert: tls.cert, secure: tls.implicit } : { disabledCommands: ["STARTTLS"] }),
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth: (auth, _session, done) =>
      auth.password === password
        ? done(null, { user: auth.username })
        : done(refusal(535, `Wrong password ${auth.password}`)),
    onRcptTo: ({ address }, _session, done) => done(address.startsWith("nobody") ? refusal(550, "No such user") : null),
    async onData(stream, { envelope, secure }, done) {
      const from = envelope.mailFrom ? envelope.mailFrom.address : "";
      received.push({
        from,
        to: envelope.rcptTo.map(({ address }) => address),
        raw: await text(stream),
        wasEncrypted: secure,
      });
      done();
    },
  }).on("error", () => {});
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.server.address() as AddressInfo;
  return {
    url: `${tls?.implicit ? "smtps" : "smtp"}://app:${encodeURIComponent(password)}@127.0.0.1:${port}`,
    port,
    password,
    received,
  };
}
