import { z } from "zod";
import { clusterOf } from "../../kafka/cluster.ts";
import { topicName } from "../../kafka/message.ts";
import { topicNode } from "../../lineage/nodes.ts";
import { type ConfiguredAgent, method, NO_VALUE } from "../host-half.ts";
import { lazily } from "../lazily.ts";

/** The contents follow each other in the call's bytes. */
const size = z.int().min(0);
export const sendArgs = z.object({
  topic: topicName,
  messages: z.array(
    z.object({ key: size.nullable(), value: size.nullable(), headers: z.array(z.tuple([z.string(), size])) }),
  ),
});

export const connect: ConfiguredAgent<"kafka">["connect"] = (agent, { reach }) => {
  const cluster = clusterOf(agent, reach);
  const lazyProducer = lazily(async () => (await import("../../kafka/producer.ts")).openProducer(cluster));

  return {
    methods: {
      send: method(sendArgs, async ({ topic, messages }, call) => {
        call.target = topic;
        const producer = await lazyProducer.get();
        const bytes = Buffer.from(call.bytes ?? []);
        let at = 0;
        function take(length: number): Buffer {
          at += length;
          return bytes.subarray(at - length, at);
        }
        const sending = messages.map((sizes) => {
          const key = sizes.key === null ? null : take(sizes.key);
          const value = sizes.value === null ? null : take(sizes.value);
          const headers = Object.fromEntries(sizes.headers.map(([name, length]) => [name, take(length)]));
          if (call.span && !headers.traceparent) Object.assign(headers, call.span.headers);
          return producer.send(topic, { key, value, headers }, call.signal);
        });
        await Promise.all(sending);
        if (messages.length > 0) call.link("write", topicNode(agent.project, agent.stated, topic));
        return NO_VALUE;
      }),
    },
    async test(signal) {
      const admin = (await import("../../kafka/admin.ts")).openAdmin(cluster);
      signal.addEventListener("abort", admin.close);
      const count = await admin.countBrokers().finally(admin.close);
      const found = count === 1 ? "1 broker" : `${count} brokers`;
      return `${cluster.sasl ? "signed in" : "connected"} ${cluster.tls ? "over" : "without"} TLS and found ${found}`;
    },
    close: () => lazyProducer.close((producer) => producer.close()),
  };
};
