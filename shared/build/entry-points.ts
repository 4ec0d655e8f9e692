import type { AnyNode, CallExpression, Identifier } from "acorn";
import { ancestor, simple } from "acorn-walk";
import type { Bundle } from "../model/release.ts";
import { type Analysis, keyOf } from "./program.ts";

const NAMES = ["run", "handleError", "main"];
const MARKER = "__logicrail_declared";

/** Appended to a logic's file, so that its top-level functions can be found however the bundler renames or wraps them. */
export const FOOTER = `\n;${MARKER}(${NAMES.join(", ")});\n`;

export interface EntryPoints {
  style: Bundle["style"];
  footer: CallExpression;
  /** From an entry point's name to the bundle's name for it. */
  declared: Map<string, string>;
  /** The same for exports, with `default` for a default export or `module.exports`. */
  exported: Map<string, string>;
}

/** The names that a CommonJS file gives to `exports`, with `main` for a value that only running it would reveal. */
function commonJsExports(wrapper: AnyNode): Set<string | undefined> {
  const names = new Set<string | undefined>();
  const isExports = (node: AnyNode): boolean =>
    node.type === "Identifier" ? /^exports\d*$/.test(node.name) : keyOf(node) === "exports";
  simple(wrapper, {
    AssignmentExpression({ left, right }) {
      if (left.type !== "MemberExpression") return;
      if (isExports(left.object)) names.add(keyOf(left));
      else if (!isExports(left)) return;
      else if (right.type === "ObjectExpression") for (const each of right.properties) names.add(keyOf(each));
      else names.add("default");
    },
  });
  return names;
}

export function entryPointsOf({ program, variableOf, around }: Analysis): EntryPoints | undefined {
  let footer: CallExpression | undefined;
  let wrapper: AnyNode | undefined;
  ancestor(around(MARKER), {
    CallExpression(call, _, ancestors) {
      if (call.callee.type !== "Identifier" || call.callee.name !== MARKER) return;
      footer = call;
      wrapper = ancestors.findLast((each) => each.type.endsWith("FunctionExpression")) as AnyNode | undefined;
    },
  });
  if (!footer) return undefined;

  const declared = new Map<string, string>();
  const helpers = new Set<string>();
  for (const [position, name] of NAMES.entries()) {
    const argument = footer.arguments[position] as Identifier;
    const variable = variableOf(argument);
    if (!variable) continue;
    declared.set(name, argument.name);
    if (variable.references.filter((each) => each.isRead()).length > 1) helpers.add(name);
  }

  const exported = new Map<string, string>();
  for (const statement of program.body) {
    if (statement.type !== "ExportNamedDeclaration") continue;
    for (const { local, exported: as } of statement.specifiers) {
      if (as.type === "Identifier" && local.type === "Identifier") exported.set(as.name, local.name);
    }
  }

  const names = new Set([...exported.keys(), ...(wrapper ? commonJsExports(wrapper) : [])]);
  const fallback = program.body.find((each) => each.type === "ExportNamedDeclaration");
  const defaultName = fallback?.specifiers.find((each) => (each.exported as Identifier).name === "default")?.local;
  const definition = defaultName && variableOf(defaultName)?.defs[0]?.node;
  const value = (definition?.type === "VariableDeclarator" ? definition.init : definition) as AnyNode | undefined;
  if (value?.type === "ObjectExpression") for (const each of value.properties) names.add(keyOf(each));
  if (value?.type === "ObjectExpression" || value?.type.startsWith("Class")) names.delete("default");

  const found = (style: Bundle["style"]): EntryPoints => ({
    style,
    footer: footer as CallExpression,
    declared,
    exported,
  });
  if (names.has("run")) return found("module");
  if (names.has("main")) return found("action");
  // A file with both calls one from the other; the one that is called is a helper.
  const runIsHelper = declared.has("main") && helpers.has("run") && !declared.has("handleError");
  if (declared.has("run") && !runIsHelper) return found("script");
  return declared.has("main") || names.has("default") ? found("action") : undefined;
}
