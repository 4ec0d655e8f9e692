// Forms change the project file as a plain value. This writes the value back, keeping comments and untouched lines.
import { diffArrays } from "diff";
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  type Scalar,
  stringify,
  type YAMLMap,
} from "yaml";
import { readYaml } from "../../../../shared/project/yaml.ts";

type Plain = Record<string, unknown>;

const isPlain = (value: unknown): value is Plain =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, each) =>
    isPlain(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each,
  );

const plainOf = (document: Document, node: unknown): unknown => (isNode(node) ? node.toJS(document) : node);

function reconcileMap(document: Document, map: YAMLMap, wanted: Plain): YAMLMap {
  const now = plainOf(document, map) as Plain;
  const nameOf = (key: unknown): string => (key as Scalar).source ?? String(key);
  const own = new Set(map.items.map(({ key }) => nameOf(key)));
  const added = Object.keys(wanted).filter((key) => !own.has(key) && canonical(now[key]) !== canonical(wanted[key]));
  const gone = [...own].filter((key) => key !== "<<" && !Object.hasOwn(wanted, key));
  // One key in place of another is a new name, which keeps its place and its comments.
  const renamed = gone.length === 1 && added.length === 1 ? added.pop() : undefined;
  if (map.items.length === 0) map.flow = false;
  map.items = map.items.filter((pair) => {
    const name = nameOf(pair.key);
    if (name === "<<") return true;
    const key = Object.hasOwn(wanted, name) ? name : renamed;
    if (key === undefined) return false;
    pair.key = reconcile(document, pair.key, key);
    pair.value = reconcile(document, pair.value, wanted[key]);
    return true;
  });
  for (const key of added) map.items.push(document.createPair(key, wanted[key]));
  return map;
}

function reconcile(document: Document, node: unknown, wanted: unknown): unknown {
  if (canonical(plainOf(document, node)) === canonical(wanted)) return node;
  if (isMap(node) && isPlain(wanted)) return reconcileMap(document, node, wanted);
  if (isSeq(node) && Array.isArray(wanted)) {
    const spare = Map.groupBy(node.items, (item) => canonical(plainOf(document, item)));
    node.items = wanted.map((item) => spare.get(canonical(item))?.shift() ?? document.createNode(item));
    return node;
  }
  const { comment, commentBefore, spaceBefore } = isScalar(node) ? node : ({} as Scalar);
  return Object.assign(document.createNode(wanted), { comment, commentBefore, spaceBefore });
}

/** Printing changes spaces and quotes everywhere, so each line that two printings share is taken from the original. */
function inOwnLayout(original: string, printed: string, changed: string): string {
  const [own, before, after] = [original, printed, changed].map((text) => text.split("\n")) as [
    string[],
    string[],
    string[],
  ];
  const gist = (line: string): string => line.replace(/[\s"']/g, "");
  // For each printed line, the original's lines that it stands for.
  const sources: string[][] = [];
  let [next, loose] = [0, [] as string[]];
  for (const { added, removed, count } of diffArrays(own.map(gist), before.map(gist))) {
    const lines = added ? [] : own.slice(next, next + count);
    next += lines.length;
    if (removed) loose = lines;
    else
      for (let index = 0; index < count; index++) sources.push([...loose.splice(0), ...lines.slice(index, index + 1)]);
  }
  const parts = diffArrays(before, after).map(({ added, removed, count, value }) => {
    const kept = added ? value : sources.splice(0, count).flat();
    return removed ? [] : kept;
  });
  return parts.flat().join("\n");
}

/** Throws the server's own message if the text is not YAML. */
export function rewrite<Value>(text: string, change: (value: Value) => void): string {
  // A copy parts what aliases share, and drops what is undefined.
  const copyOf = (value: unknown): Value => JSON.parse(JSON.stringify(value));
  const original = readYaml(text).value ?? {};
  const draft = copyOf(original);
  change(draft);
  const wanted = copyOf(draft);
  const document: Document = parseDocument(text, { merge: true });
  const printing = { lineWidth: 0, flowCollectionPadding: false, indent: /^( +)[^ #\n]/m.exec(text)?.[1]?.length ?? 2 };

  function print(value: unknown): string {
    document.contents = reconcile(document, document.contents, value) as Document["contents"];
    return document.toString(printing);
  }

  // Changing an anchor changes its aliases too, which the next pass puts back.
  for (const attempt of [() => inOwnLayout(text, print(original), print(wanted)), () => print(wanted)]) {
    try {
      const result = attempt();
      if (canonical(readYaml(result).value) === canonical(wanted)) return result;
    } catch {
      // An alias has lost its anchor, or the lines do not fit together.
    }
  }
  return stringify(wanted, printing);
}
