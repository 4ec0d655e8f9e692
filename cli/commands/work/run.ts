import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import type { Envelope } from "../../../services/control/routes/work/run.ts";
import { type Api, path } from "../../api.ts";
import { connect, type ServerOptions } from "../../connect.ts";
import { examples } from "../../example.ts";
import { EXIT, usageProblem } from "../../exit.ts";
import { json, print, remark, withProgress } from "../../output.ts";
import { wholeNumber } from "../../whole-number.ts";

interface RunOptions extends ServerOptions {
  payload?: string;
  contentType?: string;
  trigger?: string;
  at?: string;
  revision?: number;
  wait: boolean;
}

const WAIT = "30s";

async function readPayload(file: string | undefined): Promise<Buffer> {
  if (file === undefined) return Buffer.alloc(0);
  if (file === "-") return buffer(process.stdin);
  return readFile(file).catch((error: Error) => {
    throw usageProblem(`--payload takes a file, or - for standard input: ${error.message}`);
  });
}

function runPath(target: string, { trigger, at }: RunOptions): string {
  const [project = "", dataProcess, ...rest] = target.split("/");
  if (at !== undefined && trigger === undefined) throw usageProblem("--at goes with --trigger");
  if (trigger !== undefined && dataProcess === undefined) return path`/projects/${project}/triggers/${trigger}/run`;
  if (trigger === undefined && dataProcess && rest.length === 0)
    return path`/projects/${project}/processes/${dataProcess}/run`;
  throw usageProblem("Name PROJECT/PROCESS, or PROJECT with --trigger NAME");
}

/** Waits for the execution to end, prints its data, and sets the exit code by its status. */
export async function showToEnd(api: Api, options: ServerOptions, id: string, known?: Envelope): Promise<void> {
  const reply = await withProgress(`Waiting for ${id}`, async () => {
    let latest = known;
    while (!latest?._metadata.completionTimestamp) {
      latest = await api.get<Envelope>(path`/executions/${id}/reply`, { query: { wait: WAIT } });
    }
    return latest;
  });
  const { status, errors = [] } = reply._metadata;
  print(options, reply, () => json(reply.data));
  if (!options.json) remark([`Execution ${id}: ${status}`, ...errors.map(({ message }) => `  ${message}`)].join("\n"));
  if (status !== "success") process.exitCode = EXIT.failed;
}

export function defineRun(command: Command): void {
  command
    .argument("<target>", "PROJECT/PROCESS, or PROJECT with --trigger")
    .option("--payload <file>", "the body; - reads standard input")
    .option("--content-type <type>", "the body's type (default: by the file's ending)")
    .option("--trigger <name>", "start it as this trigger would")
    .option("--at <time>", "the tick of a schedule to run, such as 2027-01-31T02:30:00Z")
    .option("--revision <number>", "a past revision of the project", wholeNumber)
    .option("--no-wait", "print the execution's id and return")
    .addHelpText(
      "after",
      examples("run hello/greeting --payload ada.json", "run reports --trigger nightly --at 2027-01-31T02:30:00Z"),
    )
    .action(async (target: string, options: RunOptions) => {
      const { payload, at, revision, wait } = options;
      const where = runPath(target, options);
      const api = connect(options);
      const { lookup } = await import("mrmime");
      const contentType = options.contentType ?? lookup(payload ?? "");
      const query = { at, revision, wait: wait ? "1s" : undefined };
      const reply = await api.post<Envelope>(where, { query, body: await readPayload(payload), contentType });
      const { executionId } = reply._metadata;
      if (wait) await showToEnd(api, options, executionId, reply);
      else print(options, reply, () => executionId);
    });
}
