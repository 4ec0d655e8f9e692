import { z } from "zod";
import { agentNode } from "../../lineage/nodes.ts";
import { type ConfiguredAgent, method, replyWith } from "../host-half.ts";
import { createPool, withMember } from "../pool.ts";
import { parseServerUrl } from "../server-url.ts";
import { tlsOptionsOf } from "../tls.ts";

const MAX_CONNECTIONS = 5;

/** Exactly one address: none of the characters that would start another one, a header or a command. */
const ONE_ADDRESS = /^[^\s\p{Cc}<>(),;:"\\@[\]]+@[^\s\p{Cc}<>(),;:"\\@]+$/u;

const mailbox = z.object({
  address: z
    .string()
    .trim()
    .regex(ONE_ADDRESS, {
      error: ({ input }) => `expected one address such as ada@example.com, got ${JSON.stringify(input)}`,
    }),
  name: z.string().default(""),
});

export const mail = z
  .object({
    from: z.object(mailbox.shape, "a mail needs a sender; call setSender"),
    replyTo: mailbox.optional(),
    to: z.array(mailbox),
    cc: z.array(mailbox),
    bcc: z.array(mailbox),
    subject: z.string("a mail needs a subject; call setSubject"),
    text: z.string().optional(),
    html: z.string().optional(),
    /** Their contents follow each other in the call's bytes. */
    attachments: z.array(
      z.object({
        filename: z.string(),
        contentType: z
          .string()
          .regex(/^[ -~]+$/)
          .optional(),
        size: z.int().min(0),
      }),
    ),
  })
  .refine(({ to, cc, bcc }) => to.length + cc.length + bcc.length > 0, "a mail needs a receiver; call setReceivers")
  .refine(({ text, html }) => text !== undefined || html !== undefined, "a mail needs a body; call setBody");
export type Mail = z.output<typeof mail>;

export const connect: ConfiguredAgent<"mail">["connect"] = (agent, { reach }) => {
  const server = parseServerUrl(agent.config, { schemes: { smtp: 587, smtps: 465 }, parameters: ["starttls"] });
  const starttls = server.url.searchParams.get("starttls") ?? (server.isLoopback ? "offered" : "required");
  if (!["required", "offered", "off"].includes(starttls)) throw new Error("starttls must be required, offered or off");
  const tls = tlsOptionsOf(agent.config);
  for (const [kind, sent] of Object.entries({
    login: server.password,
    plain: `\0${server.username}\0${server.password}`,
  })) {
    if (server.password) agent.hide(kind, Buffer.from(sent ?? "").toString("base64"));
  }
  const node = agentNode(agent.project, agent.stated);
  const pool = createPool(MAX_CONNECTIONS, async () =>
    (await import("./smtp.ts")).openSmtp(server, starttls, tls, reach),
  );

  return {
    methods: {
      send: method(mail, async (args, call) => {
        const count = args.to.length + args.cc.length + args.bcc.length;
        call.target = count === 1 ? "1 receiver" : `${count} receivers`;
        let messageId: string | undefined;
        while (!messageId) {
          messageId = await withMember(pool, call.signal, (smtp) => smtp.send(args, call.bytes ?? new Uint8Array(0)));
        }
        call.link("write", node);
        return replyWith({ messageId });
      }),
    },
    test: (signal) =>
      withMember(
        pool,
        signal,
        async ({ isSecure }) => `${server.username ? "signed in" : "connected"} ${isSecure ? "over" : "without"} TLS`,
      ),
    close: pool.close,
  };
};
