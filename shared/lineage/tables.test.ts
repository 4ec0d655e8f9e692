import * as fc from "fast-check";
import { expect, test } from "vitest";
import { tablesOf } from "./tables.ts";

test.each([
  ["postgres", 'select * from shop.Orders o join "Big" b on true where x = $1', ["Big", "shop.orders"], []],
  ["postgres", "select * from public.orders for update of orders skip locked", ["orders"], []],
  ["postgres", "with c as (select * from t) insert into u select * from c returning id", ["t"], ["u"]],
  ["postgres", "with t as (select * from t), d as (delete from z returning *) select * from t, d", ["t"], ["z"]],
  ["postgres", "with recursive r as (select 1 from t union select 1 from r) select * from r", ["t"], []],
  ["postgres", "update t set a = 1 from s where s.id = t.id", ["s"], ["t"]],
  ["postgres", "delete from t using s where s.id = t.id", ["s"], ["t"]],
  ["postgres", "merge into t using s on t.id = s.id when matched then delete", ["s"], ["t"]],
  ["postgres", "create table x as select * from y", ["y"], ["x"]],
  ["postgres", "create table x (id int references y)", [], ["x"]],
  ["postgres", "truncate a, b; drop table s.c; copy d to stdout", ["d"], ["a", "b", "s.c"]],
  ["postgres", "select 'from secrets' -- from notes", [], []],
  ["mysql", "select * from `shop`.`Orders` where x = ?", ["shop.Orders"], []],
  ["mysql", "with c as (select * from t) select * from c", ["t"], []],
  ["mysql", "insert into t (a) select a from s on duplicate key update a = 1", ["s"], ["t"]],
  ["mysql", "update t join s on t.id = s.id set t.a = s.a", ["s"], ["t"]],
  ["mysql", "replace into t values (?)", [], ["t"]],
])("%s: %s", async (dialect, statement, read, write) => {
  expect(await tablesOf(dialect, statement)).toEqual({ read, write });
});

test.each(["postgres", "mysql"])("%s gives no tables where they cannot be told", async (dialect) => {
  for (const statement of ["selec nothing", "call refresh()", `select ${"cast(".repeat(30)}`, "x".repeat(20_000)]) {
    expect(await tablesOf(dialect, statement)).toBeUndefined();
  }
});

test("any text gives tables of that text, or none", async () => {
  const word = fc.constantFrom(..."select * from t u , ( ) with as insert into ; ' \0 where join on 1".split(" "));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("postgres", "mysql"),
      fc.array(word, { maxLength: 14 }),
      async (dialect, words) => {
        const { read = [], write = [] } = (await tablesOf(dialect, `select * from ${words.join(" ")}`)) ?? {};
        for (const table of [...read, ...write]) expect(words.join(" ")).toContain(table.trim());
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});
