import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { findProgram } from "../../infra/toolchain/find-program.js";
import type { Client } from "./client.ts";

const BUILD = fileURLToPath(new URL("../../services/studio/build.js", import.meta.url));
const PATIENCE_MS = 45_000;

/** The product would build Studio at the first visit. Doing it here keeps that time out of a test. */
export async function startBrowser(): Promise<Browser> {
  const [executablePath] = await Promise.all([findProgram("chromium"), promisify(execFile)(process.execPath, [BUILD])]);
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

export interface Studio {
  page: Page;
  /** Uncaught errors, script dialogs, refusals by the content security policy, and requests to any other server. */
  faults: string[];
  go(path: string): Promise<unknown>;
  button(name: string | RegExp): Locator;
  link(name: string | RegExp): Locator;
  /** Opens a menu by its button, and picks a command. */
  command(menu: string | RegExp, name: string): Promise<void>;
  /** Fills in the open dialog's fields by their labels. A list picks those options. */
  fill(fields: Record<string, string | string[]>): Promise<void>;
  /** Fills in the open dialog, submits it, and waits for it to close. */
  submit(action: string, fields?: Record<string, string | string[]>): Promise<void>;
  /** Replaces the text in the editor. */
  write(text: string): Promise<void>;
  /** What axe finds that is serious or critical. */
  violations(): Promise<string[]>;
}

/** A browser of its own, signed in by a link as the administrator unless `signIn` is false. */
export async function openStudio(
  browser: Browser,
  client: Client,
  { signIn = true, ...options }: BrowserContextOptions & { signIn?: boolean } = {},
): Promise<Studio> {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      /^http/.test(request.url()) && !request.url().startsWith(client.controlUrl) && faults.push(request.url()),
  );
  page.on("dialog", (dialog) =>
    dialog.type() === "beforeunload" ? dialog.accept() : faults.push(dialog.message()) && dialog.dismiss(),
  );
  const dialog = page.getByRole("dialog");

  const studio: Studio = {
    page,
    faults,
    go: (path) => page.goto(client.controlUrl + path),
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("main").getByRole("link", { name, exact: true }),
    async command(menu, name) {
      await studio.button(menu).click();
      await page.getByRole("menuitem", { name, exact: true }).click();
    },
    async fill(fields) {
      for (const [label, value] of Object.entries(fields)) {
        const input = dialog.getByLabel(new RegExp(`^${label}( \\*)?$`)).first();
        if (typeof value === "string") await input.fill(value);
        else {
          await input.click();
          for (const name of value) await page.getByRole("option", { name, exact: true }).click();
          await dialog.getByRole("heading").first().click();
        }
      }
    },
    async submit(action, fields = {}) {
      await studio.fill(fields);
      await dialog.getByRole("button", { name: action, exact: true }).click();
      await dialog.waitFor({ state: "hidden" });
    },
    async write(text) {
      await page.locator(".monaco-editor .view-lines").click();
      await page.keyboard.press("ControlOrMeta+A");
      // Typing would have the editor close brackets and indent by itself.
      await page.evaluate(`{
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", ${JSON.stringify(text)});
        document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      }`);
    },
    async violations() {
      if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
      const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    },
  };
  if (signIn) {
    await studio.go((await client.api("/session/link", { method: "POST" })).body.path);
    await page.getByRole("heading", { name: "Overview" }).waitFor();
  }
  return studio;
}
