import { statfsSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { tempFolder } from "../../tests/support/folder.ts";
import { dataPaths, prepareDataFolder, whyDiskIsFull } from "./data-folder.ts";

vi.mock("node:fs", { spy: true });

test("the token and the key are made once, and differ between folders", () => {
  const folder = tempFolder();
  const first = prepareDataFolder(folder);
  expect(prepareDataFolder(folder)).toEqual(first);
  expect(
    new Set([first, prepareDataFolder(tempFolder())].flatMap((each) => [each.token, ...each.secretKeys])).size,
  ).toBe(4);
});

test("keys saved by an editor, with a byte-order mark, CRLF and blank lines, are read as typed", () => {
  const folder = tempFolder();
  writeFileSync(dataPaths(folder).secretKeys, "\ufeffnew \r\n\r\nold\r\n");
  expect(prepareDataFolder(folder).secretKeys).toEqual(["new", "old"]);
});

test.each(["", "{", '{"format":1}'])("a unit.json that holds %j is called damaged", (text) => {
  expect(() => prepareDataFolder(tempFolder({ "unit.json": text }))).toThrow(/unit.json is damaged/);
});

test("a nearly full disk is named, with what is free and what is needed", () => {
  const folder = tempFolder();
  vi.mocked(statfsSync).mockReturnValueOnce({ bavail: 768, bsize: 4096 });
  expect(whyDiskIsFull(folder)).toContain(`${folder} is full: 3 MB are free, and 64 MB are needed`);
  vi.mocked(statfsSync).mockReturnValueOnce({ bavail: 16_384, bsize: 4096 });
  expect(whyDiskIsFull(folder)).toBeUndefined();
});
