import * as fc from "fast-check";
import { expect, test } from "vitest";
import { whyForbidden } from "./rule.ts";

// Nothing here opens a connection.

const RULE = {
  own: [
    { what: "Redis", addresses: ["10.0.0.5"], port: 6379 },
    { what: "ClickHouse", addresses: ["fd00::7"], port: 8123 },
    { what: "control port", addresses: ["127.0.0.1"], port: 7401 },
  ],
  local: ["192.168.1.20"],
  allowed: [],
  denied: [],
};
const why = (address, port, more = {}, host = address) => whyForbidden({ host, address, port }, { ...RULE, ...more });

test.each([
  ["10.0.0.5", 6379, /own Redis/],
  ["::ffff:10.0.0.5", 6379, /own Redis/],
  ["fd00:0:0:0:0:0:0:7", 8123, /own ClickHouse/],
  ...["127.0.0.1", "127.9.9.9", "0.0.0.0", "::1", "::", "::ffff:7f00:1", "192.168.1.20"].map((address) => [
    address,
    7401,
    /own control port/,
  ]),
  ...["169.254.0.1", "fe80::1%eth0", "fd00:ec2::254", "100.100.100.200"].map((address) => [address, 80, /link-local/]),
])("%s port %i is forbidden", (address, port, reason) => {
  expect(why(address, port)).toMatch(reason);
});

test.each([
  ["10.0.0.5", 5432],
  ["10.0.0.6", 6379],
  ["127.0.0.1", 6379],
  ["127.0.0.1", 7400],
  ["192.168.1.21", 7401],
  ["169.255.0.1", 80],
  ["2001:db8::1", 443],
])("%s port %i may be reached", (address, port) => {
  expect(why(address, port)).toBeUndefined();
});

test("a link-local address is forbidden on every port, however IPv6 wraps it", () => {
  const byte = fc.integer({ min: 0, max: 255 });
  const property = fc.property(byte, byte, fc.integer({ min: 1, max: 65_535 }), (third, fourth, port) => {
    const plain = `169.254.${third}.${fourth}`;
    const hex = `a9fe:${(third * 256 + fourth).toString(16)}`;
    for (const address of [
      plain,
      `::ffff:${plain}`,
      `::ffff:${hex}`,
      `::${plain}`,
      `64:ff9b::${hex}`,
      `2002:${hex}::1`,
    ]) {
      expect(why(address, port)).toMatch(/link-local/);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test("the operator allows a host, or one port of it, by name or address", () => {
  expect(why("10.0.0.5", 6379, { allowed: ["10.0.0.5"] })).toBeUndefined();
  expect(why("10.0.0.5", 6379, { allowed: ["Cache.Internal:6379"] }, "cache.internal")).toBeUndefined();
  expect(why("fd00::7", 8123, { allowed: ["[fd00::7]:8123"] })).toBeUndefined();
  expect(why("10.0.0.5", 6379, { allowed: ["10.0.0.5:6380", "10.0.0.50"] })).toMatch(/own Redis/);
});

test("the operator denies ranges, with exceptions", () => {
  const more = {
    denied: [{ ranges: ["10.0.0.0/8"] }, { ranges: ["172.16.0.9"], port: 22 }],
    allowed: ["10.1.1.1:443"],
  };
  const denied = [
    ["10.9.9.9", 443],
    ["10.1.1.1", 80],
    ["172.16.0.9", 22],
    ["10.1.1.1", 443],
    ["172.16.0.9", 23],
  ];
  expect(denied.map(([address, port]) => why(address, port, more) !== undefined)).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});
