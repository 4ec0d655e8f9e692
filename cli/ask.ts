import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { usageProblem } from "./exit.ts";

/** Asks on the terminal. Ctrl-C ends the command. */
export async function ask(question: string, { hidden = false } = {}): Promise<string> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  if (hidden) process.stderr.write(`${question}: `);
  try {
    return await terminal.question(`${question}: `);
  } catch {
    throw usageProblem("Cancelled");
  } finally {
    terminal.close();
    if (hidden) process.stderr.write("\n");
  }
}

/** A password is never an argument, which other users and the shell's history could read. In a script, pipe it in. */
export async function readPassword(question: string, { isNew = false } = {}): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, "");
  const password = await ask(question, { hidden: true });
  if (isNew && password !== (await ask("The same again", { hidden: true })))
    throw usageProblem("The two passwords differ");
  return password;
}
