import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseDocument } from "yaml";
import { name } from "../../shared/model/name.ts";
import { Problem } from "../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../shared/project/diagnostic.ts";
import { projectJsonSchema } from "../../shared/project/schema.ts";
import compilerOptions from "../../shared/sdk-types/compiler-options.json" with { type: "json" };
import { casesJsonSchema } from "../cases/schema.ts";
import { usageProblem } from "../exit.ts";
import { SDK_TYPES } from "./type-check.ts";

const STARTER = fileURLToPath(new URL("../../examples/starter", import.meta.url));
const EDITOR = {
  types: ".logicrail/sdk.d.ts",
  project: ".logicrail/project.schema.json",
  cases: ".logicrail/cases.schema.json",
};

export const schemaLine = (schema: "project" | "cases"): string => `# yaml-language-server: $schema=${EDITOR[schema]}`;

export interface Scaffold {
  folder: string;
  /** Absent if the folder already held a project, which then got only the files for editors. */
  created?: { project: string; route: string };
  written: string[];
}

type Files = Record<string, string>;

const jsonFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

function editorFiles(folder: string): Files {
  const tsconfig = jsonFile({ compilerOptions, files: [EDITOR.types], include: ["**/*"] });
  return {
    [EDITOR.types]: readFileSync(SDK_TYPES, "utf8"),
    [EDITOR.project]: jsonFile(projectJsonSchema()),
    [EDITOR.cases]: jsonFile(casesJsonSchema()),
    ...(!existsSync(join(folder, "tsconfig.json")) && { "tsconfig.json": tsconfig }),
  };
}

function starterFiles({ project, route }: NonNullable<Scaffold["created"]>): Files {
  const entries = readdirSync(STARTER).map((file) => {
    const text = readFileSync(join(STARTER, file), "utf8");
    if (file !== PROJECT_FILE) return [file, file.endsWith(".yaml") ? `${schemaLine("cases")}\n${text}` : text];
    const document = parseDocument(text);
    document.set("project", project);
    document.setIn(["triggers", "greeting", "path"], route);
    return [file, `${schemaLine("project")}\n${document.toString({ flowCollectionPadding: false })}`];
  });
  return Object.fromEntries(entries);
}

function namesOf(folder: string, given: string | undefined): NonNullable<Scaffold["created"]> {
  const wanted = given ?? basename(folder);
  const { data: project, error } = name.safeParse(wanted);
  if (error)
    throw usageProblem(`"${wanted}" cannot name a project: ${error.issues[0]?.message}. Give another with --name`);
  const words = project.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["project"];
  return { project, route: `/${words.join("-")}/greeting` };
}

/** Makes a project, or renews the editor's files of one that is there. It overwrites nothing else. */
export function scaffold(dir: string, projectName?: string): Scaffold {
  const folder = resolve(dir);
  const created = existsSync(join(folder, PROJECT_FILE)) ? undefined : namesOf(folder, projectName);
  const starter = created ? starterFiles(created) : {};
  const taken = Object.keys(starter).filter((file) => existsSync(join(folder, file)));
  if (taken.length > 0) throw new Problem(409, `${folder} already has ${taken.join(", ")}. Name another folder`);
  const files = { ...starter, ...editorFiles(folder) };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  return { folder, created, written: Object.keys(files) };
}
