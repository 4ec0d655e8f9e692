import { expect, test } from "vitest";
import { Ledger } from "./ledger.ts";

const accepted = { kind: "accepted", executionId: "a" };
const trace = (changes) => ({ executionId: "a", labels: ["Begun", "Done"], isRight: true, ...changes });

test.each([
  ["accepted work that ran", accepted, [trace()], []],
  ["unknown work that ran", { kind: "unknown" }, [trace()], []],
  ["unknown work that did not run", { kind: "unknown" }, [], []],
  ["accepted work that did not run", accepted, [], ["lost"]],
  ["a missing event", accepted, [trace({ labels: ["Done"] })], ["lost"]],
  ["an event stored twice", accepted, [trace({ labels: ["Begun", "Begun", "Done"] })], ["doubled"]],
  ["two executions of one item", { kind: "unknown" }, [trace(), trace({ executionId: "b" })], ["doubled"]],
  ["another execution than the caller was told", accepted, [trace({ executionId: "b" })], ["wrong"]],
  ["a wrong answer", accepted, [trace({ isRight: false })], ["wrong"]],
  ["refused work that ran", { kind: "refused" }, [trace()], ["unasked"]],
])("the ledger's verdict on %s", (_, answer, traces, expected) => {
  const ledger = new Ledger();
  const item = ledger.open();
  ledger.record(item, answer);
  ledger.settle(new Map([[item, traces]]), ["Begun", "Done"]);
  expect(Object.keys(ledger.findings).filter((kind) => ledger.findings[kind].length > 0)).toEqual(expected);
});
