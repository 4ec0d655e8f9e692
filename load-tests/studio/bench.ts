// Studio in Chromium without a GPU: the first view, a large project, and a lineage graph of 5,000 edges.
import assert from "node:assert/strict";
import { openStudio, startBrowser } from "../../tests/support/browser.ts";
import { startProduct } from "../../tests/support/product.ts";
import { figure, median, printTable, printTarget } from "../harness/figures.ts";
import type { Suite } from "../harness/suite.ts";

const EDGES = 5000;
const PROCESSES = 500;

/** 500 customers, their 2,500 orders, and 20 depots that ship them. */
const EMIT = `export const main = () => EventAgent.emit(Array.from({ length: ${EDGES / 2} }, (_, n) => [
  { labelName: "Ordered", sourceDID: "customer " + (n % 500), targetDID: "order " + n },
  { labelName: "Shipped", sourceDID: "order " + n, targetDID: "depot " + ((n * 7) % 20) },
]).flat()).then(() => ({}));`;

const SCRIPT_BYTES = `performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js")).reduce((sum, each) => sum + each.encodedBodySize, 0)`;

/** Turns the wheel once in each frame, and gives the frames' lengths. */
const zoomFrames = (deltaY: number): string => `(async () => {
  const canvas = document.querySelector(".canvas canvas");
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const times = [];
  for (let frame = 0; frame < 60; frame++) {
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: ${deltaY}, clientX: x + width / 2, clientY: y + height / 2, bubbles: true, cancelable: true }));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, index) => time - times[index]);
})()`;

const WATCH_FRAMES = `window.frameLengths = [];
(function watch(last) { requestAnimationFrame((now) => { frameLengths.push(now - last); watch(now); }); })(performance.now())`;
const untilShown = (selector: string): string =>
  `(async () => { while (!document.querySelector(${JSON.stringify(selector)})) await new Promise(requestAnimationFrame); })()`;
const TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";

export const run: Suite = async () => {
  const numbers = Array.from({ length: PROCESSES }, (_, index) => index);
  const project = {
    "logicrail.yaml": {
      project: "large",
      processes: Object.fromEntries(numbers.map((n) => [`p${n}`, { scenario: `s${n % 10}`, logic: [`p${n}.ts`] }])),
    },
    ...Object.fromEntries(
      numbers.map((n) => [`p${n}.ts`, n === 0 ? EMIT : `export const main = () => ({ n: ${n} });`]),
    ),
  };
  const [browser, product] = await Promise.all([startBrowser(), startProduct({ projects: [project] })]);
  assert.equal(
    (await product.api("/projects/large/processes/p0/run?wait=60s", { json: {} })).body._metadata.status,
    "success",
  );
  const { page, go, link, button, faults } = await openStudio(browser, product);
  const rows: [string, string][] = [];

  async function time(name: string, start: () => Promise<unknown>, selector?: string): Promise<void> {
    const began = performance.now();
    await start();
    if (selector) await page.evaluate(untilShown(selector));
    await page.evaluate(TWO_FRAMES);
    rows.push([name, figure(performance.now() - began, " ms")]);
  }
  function noteFrames(name: string, frames: number[]): number {
    rows.push([name, `${figure(median(frames), " ms")} a frame, at most ${figure(Math.max(...frames), " ms")}`]);
    return median(frames);
  }

  await page.locator(".chart").first().waitFor();
  const bytes = await page.evaluate<number>(SCRIPT_BYTES);
  rows.push(["script of the first view, gzipped", figure(bytes / 1000, " KB")]);
  await time("load the overview", () => go("/"), ".chart");
  await time(`load a project of ${PROCESSES} data processes`, () => go("/projects/large"), "tbody tr");
  await time("open its editor", () => link("Editor").click(), ".view-line");
  await page.locator(".view-lines").click();
  await time("type 50 characters", () => page.keyboard.type("// ".padEnd(50, "a")));

  await time(
    `load a graph of ${EDGES} edges`,
    () => go("/discovery?view=graph&limit=10000"),
    `[aria-label$="5,000 edges"] canvas`,
  );
  const zoom = noteFrames("zoom it", await page.evaluate(zoomFrames(-10)));
  await button("Fit").click();
  await page.mouse.move(230, 130);
  await page.mouse.down();
  await page.evaluate(WATCH_FRAMES);
  await page.mouse.move(600, 400, { steps: 60 });
  const pan = noteFrames("pan it", await page.evaluate("frameLengths"));
  await page.mouse.up();
  await time("choose an edge", () => page.evaluate('document.querySelector("a.edge").click()'), "aside .facts");

  await browser.close();
  await product.stop();

  printTable("Studio", rows, { step: ([name]) => name, result: ([, result]) => result });
  assert.deepEqual(faults, []);
  printTarget(bytes < 300_000, "the first view loads under 300 KB of gzipped script");
  printTarget(Math.max(zoom, pan) < 34, `a graph of ${EDGES} edges pans and zooms at 30 frames a second or more`);
};
