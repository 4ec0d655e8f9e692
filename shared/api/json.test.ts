import * as fc from "fast-check";
import { expect, test } from "vitest";
import { JsonText, parseExactJson, stringifyJson } from "./json.ts";

test("JSON text goes out and comes back with every digit", () => {
  const text = '{"id":8202522731445525542,"price":1.10,"note":"$& $1"}';
  const sent = stringifyJson({ items: [new JsonText(text), new JsonText("1e400")], total: 2 });
  expect(sent).toBe(`{"items":[${text},1e400],"total":2}`);
  expect(JSON.stringify(parseExactJson(sent))).toBe(sent);
  expect(parseExactJson(sent).total).toBe(2);
});

test("any other value is written as JSON.stringify writes it", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(stringifyJson([value, new JsonText(JSON.stringify(value))])).toBe(JSON.stringify([value, value]));
    }),
    { seed: 7 },
  );
});
