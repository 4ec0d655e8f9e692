import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Diagnostic } from "../../shared/build/diagnostic.ts";
import compilerOptions from "../../shared/sdk-types/compiler-options.json" with { type: "json" };

export const SDK_TYPES = fileURLToPath(new URL("../../shared/sdk-types/logicrail.d.ts", import.meta.url));

const TSC = fileURLToPath(new URL("bin/tsc", import.meta.resolve("typescript/package.json")));
const REPORT = /^(?:(.+)\((\d+),(\d+)\): )?error (TS\d+): (.*(?:\n .*)*)/gm;

/** A project's tsconfig.json says how strict to be. What logic can import and use is the platform's to say. */
function configOf(folder: string, files: string[]): object {
  const own = join(folder, "tsconfig.json");
  const { strict: _strict, noImplicitAny: _any, useUnknownInCatchVariables: _unknown, ...platform } = compilerOptions;
  const overrides = { composite: false, incremental: false, baseUrl: null, rootDir: parse(folder).root };
  return {
    ...(existsSync(own) ? { extends: own, compilerOptions: { ...platform, ...overrides } } : { compilerOptions }),
    files: [SDK_TYPES, ...files.map((file) => join(folder, file))],
    include: [join(folder, "**", "*.d.ts")],
  };
}

/** The type errors of these logic files and of what they import. */
export async function typeCheck(folder: string, files: string[]): Promise<Diagnostic[]> {
  const scratch = mkdtempSync(join(tmpdir(), "logicrail-check-"));
  try {
    writeFileSync(join(scratch, "tsconfig.json"), JSON.stringify(configOf(folder, files)));
    const args = [TSC, "--project", scratch, "--pretty", "false"];
    await promisify(execFile)(process.execPath, args, { cwd: folder, maxBuffer: 2 ** 28 });
    return [];
  } catch (error) {
    const reports = [...((error as { stdout?: string }).stdout ?? "").replaceAll("\r", "").matchAll(REPORT)];
    if (reports.length === 0) throw error;
    return reports.map(([, file, line, column, code, text]) => {
      const isPlaced = file !== undefined && !file.includes(parse(scratch).base);
      const place = isPlaced
        ? { file, line: Number(line), column: Number(column) }
        : { file: "tsconfig.json", line: 1, column: 1 };
      return { ...place, message: `${text} (${code})` };
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
