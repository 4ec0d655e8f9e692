// The pages under docs/reference, from what the product itself defines.
import type { Command } from "commander";

interface Schema {
  type?: string | string[];
  description?: string;
  pattern?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

interface Operation {
  summary: string;
  tags: string[];
  parameters: { name: string; in: string }[];
  requestBody?: { content: Record<string, { schema?: Schema }> };
  "x-access": string | { role: string };
  "x-audit"?: string;
}

const code = (value: unknown): string => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;

const table = (heading: string[], rows: string[][]): string =>
  [heading, heading.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");

const page = (title: string, intro: string, sections: string[]): string =>
  `${["<!-- Generated: npm test -- tests/docs.test.ts -u -->", `# ${title}`, intro, ...sections].join("\n\n")}\n`;

const formsOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];

function kindOf(schema: Schema): string {
  const kinds = formsOf(schema).flatMap((form) => {
    if (form.const !== undefined || form.enum) return (form.enum ?? [form.const]).map(code);
    // Any value may also be a reference to the environment.
    return [form.type ?? "any"]
      .flat()
      .slice(0, form.pattern ? 1 : undefined)
      .map((type) => ({ string: "text", array: "list", object: "map" })[type] ?? type);
  });
  // YAML may read any text as a number or a boolean.
  const isText = kinds.includes("text") && kinds.includes("number");
  return [...new Set(isText ? kinds.filter((kind) => kind !== "number" && kind !== "boolean") : kinds)].join(", ");
}

/** A row for each key, and for the keys under it. Maps whose keys the user chooses get sections of their own. */
function rowsOf(object: Schema, prefix: string, sections: [string, Schema][], seen: Map<string, string>): string[][] {
  return Object.entries(object.properties ?? {}).flatMap(([name, schema]) => {
    const key = prefix + name;
    const fallback = JSON.stringify(schema.default);
    const stated = object.required?.includes(name)
      ? "required"
      : /^(undefined|""|\{\}|\[\])$/.test(String(fallback))
        ? ""
        : code(schema.default);
    const row = [code(key), kindOf(schema), stated, schema.description ?? ""];
    const inner = formsOf(schema).flatMap((form): [string, Schema][] => {
      if (typeof form.additionalProperties === "object") sections.push([`${key}.NAME`, form.additionalProperties]);
      return form.items ? formsOf(form.items).map((item) => [`${key}[].`, item]) : [[`${key}.`, form]];
    });
    return [row].concat(
      inner.flatMap(([path, form]) => {
        const twin = form.properties && seen.get(JSON.stringify(form.properties));
        if (twin) return [[code(`${path}*`), "", "", `As ${code(`${twin}*`)}`]];
        seen.set(JSON.stringify(form.properties), path);
        return rowsOf(form, path, sections, seen);
      }),
    );
  });
}

export function schemaPage(title: string, intro: string, top: string, root: Schema): string {
  const pending: [string, Schema][] = [[top, root]];
  const sections: string[] = [];
  for (const [name, schema] of pending) {
    for (const form of formsOf(schema).filter(({ properties }) => properties)) {
      const type = form.properties?.type?.const;
      const heading = name === top ? top : `${code(name)}${type ? ` of type ${code(type)}` : ""}`;
      const rows = rowsOf(form, "", pending, new Map()).filter(([key]) => !type || key !== "`type`");
      sections.push(`## ${heading}`, table(["Key", "Value", "Default", "Meaning"], rows));
    }
  }
  return page(title, intro, sections);
}

export function cliPage(commands: Command[]): string {
  function sectionsOf(command: Command, prefix: string): string[] {
    const name = `${prefix} ${command.name()}`.trim();
    if (command.commands.length > 0) return command.commands.flatMap((each) => sectionsOf(each, name));
    let help = "";
    command
      .configureHelp({ helpWidth: 120 })
      .configureOutput({ writeOut: (text) => (help += text), getOutHasColors: () => false })
      .helpOption(false)
      .outputHelp();
    return [`## ${name}`, `\`\`\`text\n${help.replace("Usage: ", "logicrail ").trim()}\n\`\`\``];
  }
  const intro =
    "Every command also takes `--json`, and those that talk to a server take [the options that choose one](../cli.md#which-server-a-command-talks-to).";
  return page(
    "Commands",
    intro,
    commands.flatMap((command) => sectionsOf(command, "")),
  );
}

export function apiPage(paths: Record<string, Record<string, Operation>>): string {
  const calls = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      call: `${method.toUpperCase()} ${path.replace("/api/v1", "")}`,
    })),
  );
  function rowOf({
    call,
    summary,
    parameters,
    requestBody,
    "x-access": access,
    "x-audit": audit = "",
  }: (typeof calls)[number]): string[] {
    const query = parameters.filter((each) => each.in === "query").map(({ name }) => code(name));
    const body = Object.values(requestBody?.content ?? {}).flatMap(({ schema }) =>
      schema ? formsOf(schema).flatMap(({ properties = {} }) => Object.keys(properties).map(code)) : "bytes",
    );
    const takes = [query.length > 0 && `query: ${query.join(" ")}`, body.length > 0 && `body: ${body.join(" ")}`];
    return [
      code(call),
      summary,
      typeof access === "string" ? access : access.role,
      takes.filter(Boolean).join("; "),
      audit,
    ];
  }
  const sections = Array.from(
    Map.groupBy(calls, ({ tags }) => tags[0]),
    ([tag, own]) => [`## ${tag}`, table(["Call", "Does", "Needs", "Takes", "Audited as"], own.map(rowOf))],
  );
  const intro =
    "Paths are under `/api/v1`. [APIs](../api.md) has the conventions, and a server's `/openapi.json` has every schema.";
  return page("The control API", intro, sections.flat());
}
