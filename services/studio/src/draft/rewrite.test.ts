import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readYaml } from "../../../../shared/project/yaml.ts";
import { hasConflictMarks, mergeEdit } from "./merge.ts";
import { putEntry, retarget } from "./project-file.ts";
import { rewrite } from "./rewrite.ts";

const FILE = `# Orders.
project: shop

processes:
  # The first.
  order:
    logic:   [ a.ts,  b.ts ]
    timeout: 5s # Callers give up.
    description: 007
  refund:
    logic:
      # Must be first.
      - c.ts
      - { file: d.ts, variables: { ID: 8202522731445525542, RATE: 1.10 } }

triggers:
  submit: { type: http, path: /orders, processes: [order] }
`;

test("a changed value leaves every other line as it was typed", () => {
  expect(rewrite(FILE, (file) => Object.assign(file.processes.order, { timeout: "9s" }))).toBe(
    FILE.replace("5s", "9s"),
  );
});

test("a renamed entry keeps its place and its comments, and triggers follow it", () => {
  const text = rewrite(FILE, (file) => {
    putEntry(file, "processes", "sale", file.processes.order, "order");
    retarget(file, "order", "sale");
  });
  expect(text).toContain("  # The first.\n  sale:\n");
  expect(text).toContain("5s # Callers give up.");
  expect(readYaml(text).value.triggers.submit.processes).toEqual(["sale"]);
});

test("moved logic keeps every digit of its variables", () => {
  const text = rewrite(FILE, (file) => file.processes.refund.logic.reverse());
  expect(readYaml(text).value.processes.refund.logic).toEqual([
    { file: "d.ts", variables: { ID: "8202522731445525542", RATE: "1.10" } },
    "c.ts",
  ]);
  expect(text).toContain("# Must be first.");
});

test("a change to an anchored entry does not reach its aliases, nor does its removal", () => {
  const text = "processes:\n  a: &base\n    timeout: 5s # Short.\n  b: *base\n  c:\n    <<: *base\n    memory: 64MB\n";
  const others = { b: { timeout: "5s" }, c: { timeout: "5s", memory: "64MB" } };
  const changed = rewrite(text, (file) => Object.assign(file.processes.a, { timeout: "9s" }));
  expect(readYaml(changed).value.processes).toEqual({ a: { timeout: "9s" }, ...others });
  expect(changed).toContain("# Short.");
  expect(readYaml(rewrite(text, (file) => delete file.processes.a)).value.processes).toEqual(others);
});

test("whatever is typed into a form is what the server reads", () => {
  const odd = fc.constantFrom(
    "null",
    "yes",
    "007",
    "1e3",
    "* x",
    "a: b",
    "#",
    "<<",
    "constructor",
    "- x",
    " x ",
    "a\nb",
  );
  const text = fc.oneof(odd, fc.string({ unit: "grapheme" }));
  const key = text.map((each) => each.trim().normalize()).filter((each) => each !== "__proto__" && each !== "<<");
  fc.assert(
    fc.property(key, text, (name, value) => {
      const written = rewrite(FILE, (file) => {
        file.processes.refund.logic[1].variables[name] = value;
        file.processes.order.description = value;
      });
      const { processes } = readYaml(written).value;
      expect([processes.refund.logic[1].variables[name], processes.order.description]).toEqual([value, value]);
      expect(written).toContain("# The first.");
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a merge keeps both sides' lines, and marks those that both changed", () => {
  const edit = { path: "a.ts", was: "1\n2\n3\n4\n", text: "mine\n2\n3\n4\n" };
  expect(mergeEdit(edit, "1\n2\n3\ntheirs\n")).toEqual({
    path: "a.ts",
    text: "mine\n2\n3\ntheirs\n",
    was: "1\n2\n3\ntheirs\n",
  });
  for (const [own, live] of [
    [edit.text, "theirs\n2\n3\n4\n"],
    [edit.text, null],
    [null, "theirs\n2\n3\n4\n"],
  ]) {
    const { text } = mergeEdit({ ...edit, text: own }, live);
    expect(hasConflictMarks(text)).toBe(true);
    expect([text.includes("mine"), text.includes("theirs")]).toEqual([own !== null, live !== null]);
  }
});
