import { expect, test } from "vitest";
import { clusterOf } from "./cluster.ts";

const brokersOf = (...brokers) => clusterOf({ config: { brokers } }, undefined).brokers;

test("brokers are read as providers hand them out", () => {
  expect(brokersOf("a:9093, b", "PLAINTEXT://c:1,")).toEqual(["a:9093", "b:9092", "c:1"]);
});

test.for([
  ["SASL_SSL://a:9093", /needs `tls: true`/],
  ["a:99999", /HOST:PORT/],
  ["a b", /HOST:PORT/],
  [",", /at least one/],
])("%s is refused", ([broker, message]) => {
  expect(() => brokersOf(broker)).toThrow(message);
});
