import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createKeyring } from "./keyring.ts";
import { createRedactor } from "./redact.ts";
import { fillReferences } from "./references.ts";

const [OLD, NEW] = ["o", "n"].map((letter) => letter.repeat(32));
const check = (property) => fc.assert(property, { seed: 4, numRuns: 150 });
const secret = fc
  .string({ unit: fc.constantFrom(..."aZ09 \"'/\\+%&<=@#?:\n\té€😀"), minLength: 4, maxLength: 40 })
  .map((text) => `q${text}q`);

test("a sealed secret opens only with its key, under its own project and name", () => {
  const sealed = createKeyring([OLD]).seal("shop", "KEY", "välue");
  const both = createKeyring([NEW, OLD]);
  expect([both.open("shop", "KEY", sealed), both.isCurrent(sealed)]).toEqual(["välue", false]);
  expect(both.isCurrent(both.seal("shop", "KEY", "välue"))).toBe(true);
  expect(() => createKeyring([NEW]).open("shop", "KEY", sealed)).toThrow(/not in LOGICRAIL_SECRET_KEYS/);
  expect(() => both.open("other", "KEY", sealed)).toThrow(/damaged/);
  expect(() => both.open("shop", "KEY", sealed.slice(0, -8))).toThrow(/damaged/);
  expect(() => createKeyring(["short"])).toThrow(/at least 32 characters/);
});

test("a secret in a URL's password or query arrives as it was set", () => {
  check(
    fc.property(secret, (value) => {
      const config = { url: "postgres://me:${secret.A}@host/db?key=${secret.A}&b=1", headers: { a: "x ${secret.A}" } };
      const filled = fillReferences(config, () => value);
      const { password, host, searchParams } = new URL(filled.url);
      expect([decodeURIComponent(password), host, ...searchParams.values()]).toEqual([value, "host", value, "1"]);
      expect(filled.headers.a).toBe(`x ${value}`);
    }),
  );
  for (const [url, value] of [
    ["${secret.A}", "https://a:b@c/d?e=f"],
    ["https://${secret.A}", "c:1/d"],
    ["https://c?${secret.A}", "a=1&b=2"],
  ]) {
    expect(fillReferences({ url }, () => value).url).toBe(url.replace("${secret.A}", value));
  }
});

const SPELLINGS = [
  (text) => text,
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  (text) => text.replace(/[^\w]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => String(new URLSearchParams({ "": text })).slice(1),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;"),
];

test("A1: a secret is hidden in every spelling, wherever a stream is cut", async () => {
  await check(
    fc.asyncProperty(
      secret,
      fc.constantFrom(...SPELLINGS),
      fc.integer({ min: 1, max: 30 }),
      async (value, spell, size) => {
        const redactor = createRedactor([value]);
        const text = `é before ${spell(value)} after q`;
        const expected = "é before [redacted] after q";
        expect(redactor.text(text)).toBe(expected);
        const bytes = Buffer.from(text);
        async function* chunks() {
          for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
        }
        expect(String(Buffer.concat(await Array.fromAsync(redactor.stream(chunks()))))).toBe(expected);
        expect(JSON.parse(redactor.json({ rows: [[`(${value})`, 1]] }))).toEqual({ rows: [["([redacted])", 1]] });
      },
    ),
  );
});

test("bytes without a secret pass unchanged, and a long secret is hidden too", async () => {
  const long = Array.from({ length: 300 }, (_, n) => n.toString(36)).join("+");
  const redactor = createRedactor([long, 's3c"r/et+123']);
  expect(redactor.text(`<${encodeURIComponent(long)}>`)).toMatch(/^<(\[redacted\])+>$/);
  await check(
    fc.asyncProperty(fc.array(fc.uint8Array({ maxLength: 50 }), { maxLength: 4 }), async (chunks) => {
      expect(Buffer.concat(await Array.fromAsync(redactor.stream(chunks)))).toEqual(Buffer.concat(chunks));
    }),
  );
});
