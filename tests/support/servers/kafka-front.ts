import { createHmac, hash, pbkdf2Sync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { createServer as createSecureServer, type TlsOptions } from "node:tls";
import type { Kafka } from "./kafka.ts";

const API = { produce: 0, metadata: 3, findCoordinator: 10, handshake: 17, versions: 18, authenticate: 36 };
const ERROR = { noSuchTopic: 3, tooLarge: 10, signInFailed: 58 };

interface FrontOptions {
  tls?: TlsOptions;
  /** Of the user `app`, by PLAIN or SCRAM. With it, nothing else is answered before signing in. */
  password?: string;
  /** A larger request to produce is refused, as by a broker's `message.max.bytes`. */
  maxBytes?: number;
}

export interface KafkaFront {
  agent: Kafka["agent"];
  /** Topics that are said not to exist. */
  missing: Set<string>;
  /** While it is away, every connection is reset. */
  setAway(isAway: boolean): void;
}

const int = (bytes: number, value: number): Buffer => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
};
const sized = (bytes: number, ...parts: Buffer[]): Buffer =>
  Buffer.concat([int(bytes, Buffer.concat(parts).length), ...parts]);

function onFrame(socket: Socket, listener: (frame: Buffer) => void): void {
  let rest = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readInt32BE()) {
      const end = 4 + rest.readInt32BE();
      listener(rest.subarray(4, end));
      rest = rest.subarray(end);
    }
  });
}

/** The server's side of RFC 4616 and RFC 5802. It yields each challenge, and returns its last word or a refusal. */
function* signIn(mechanism: string, password: string, first: string): Generator<string, string | false, string> {
  if (mechanism === "PLAIN") return first.endsWith(`\0app\0${password}`) && "";
  const algorithm = mechanism.replace("SCRAM-SHA-", "sha");
  const sign = (key: Buffer, text: string): Buffer => createHmac(algorithm, key).update(text).digest();
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, 4096, Number(algorithm.slice(3)) / 8, algorithm);
  const challenge = `r=${first.split(",r=")[1]}server,s=${salt.toString("base64")},i=4096`;
  const [last, proof] = (yield challenge).split(",p=");
  const dialogue = `${first.slice("n,,".length)},${challenge},${last}`;
  const key = sign(salted, "Client Key");
  const expected = sign(hash(algorithm, key, "buffer"), dialogue).map((byte, at) => byte ^ (key[at] as number));
  const isRight = first.startsWith("n,,n=app,") && proof === Buffer.from(expected).toString("base64");
  return isRight && `v=${sign(sign(salted, "Server Key"), dialogue).toString("base64")}`;
}

/** The reply to a Produce request of version 5 to 7, for its first partition. */
function refuseBatch(body: Buffer): Buffer[] {
  // A null transaction id, acks, the timeout and the number of topics come first.
  const topic = body.subarray(12, 14 + body.readInt16BE(12));
  const partition = body.subarray(16 + topic.length, 20 + topic.length);
  return [int(4, 1), topic, int(4, 1), partition, int(2, ERROR.tooLarge), Buffer.alloc(28)];
}

/** Gives the mock broker what it lacks: TLS, SASL, a size limit and outages. Clients are told only of this address. */
export async function startKafkaFront(kafka: Kafka, options: FrontOptions = {}): Promise<KafkaFront> {
  const { tls, password, maxBytes = Number.POSITIVE_INFINITY } = options;
  const clients = new Set<Socket>();
  const missing = new Set<string>();
  let isAway = false;

  function serve(client: Socket): void {
    if (isAway) return void client.destroy();
    const broker = connect(kafka.port, "127.0.0.1").setNoDelay();
    clients.add(client.setNoDelay());
    for (const socket of [client, broker]) {
      socket.on("error", () => {});
      socket.on("close", () => {
        clients.delete(client);
        client.destroy();
        broker.destroy();
      });
    }
    const asked = new Map<number, number>();
    let isSignedIn = !password;
    let mechanism = "";
    let dialogue: ReturnType<typeof signIn> | undefined;

    onFrame(client, (frame) => {
      const api = frame.readInt16BE();
      const body = frame.subarray(10 + frame.readInt16BE(8));
      const reply = (...parts: Buffer[]): unknown => client.write(sized(4, frame.subarray(4, 8), ...parts));
      if (api === API.handshake) {
        mechanism = body.toString("utf8", 2);
        return reply(int(2, 0), int(4, 1), body);
      }
      if (api === API.authenticate) {
        const said = body.toString("utf8", 4);
        dialogue ??= signIn(mechanism, password ?? "", said);
        const { done, value } = dialogue.next(said);
        if (value === false) {
          const refusal = Buffer.from("Authentication failed: Invalid username or password");
          return reply(int(2, ERROR.signInFailed), sized(2, refusal), int(4, 0));
        }
        isSignedIn = done === true;
        return reply(int(2, 0), int(2, -1), sized(4, Buffer.from(value)));
      }
      if (!isSignedIn && api !== API.versions) return client.destroy();
      if (api === API.produce && frame.length > maxBytes) return reply(...refuseBatch(body));
      asked.set(frame.readInt32BE(4), api);
      return broker.write(sized(4, frame));
    });

    onFrame(broker, (frame) => {
      const api = asked.get(frame.readInt32BE());
      asked.delete(frame.readInt32BE());
      if (api === API.metadata || api === API.findCoordinator) {
        const at = frame.indexOf(Buffer.concat([Buffer.from("127.0.0.1"), int(4, kafka.port)]));
        if (at !== -1) frame.writeInt32BE(port, at + "127.0.0.1".length);
      }
      for (const topic of api === API.metadata ? missing : []) {
        const at = frame.indexOf(sized(2, Buffer.from(topic)));
        if (at !== -1) frame.writeInt16BE(ERROR.noSuchTopic, at - 2);
      }
      if (api !== API.versions || frame.readInt16BE(4) !== 0) return client.write(sized(4, frame));
      const added = [API.handshake, 0, 1, API.authenticate, 0, 0].map((value) => int(2, value));
      const count = int(4, frame.readInt32BE(6) + 2);
      return client.write(sized(4, frame.subarray(0, 6), count, ...added, frame.subarray(10)));
    });
  }

  const server = tls ? createSecureServer(tls, serve) : createServer(serve);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    agent: { type: "kafka", brokers: [`127.0.0.1:${port}`] },
    missing,
    setAway(value) {
      isAway = value;
      if (isAway) for (const client of clients) client.destroy();
    },
  };
}
