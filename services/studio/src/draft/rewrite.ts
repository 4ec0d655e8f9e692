// Forms change the project file as a plain value. This writes the value back, keeping comments and untouched lines.
import { diff3Merge } from "node-diff3";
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

const PRINTING = { lineWidth: 0, flowCollectionPadding: false };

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

/** Printing changes spacing everywhere. Only what differs between two printings is a real change. */
function inOwnLayout(original: string, printed: string, changed: string): string {
  const regions = diff3Merge(original.split("\n"), printed.split("\n"), changed.split("\n"));
  return regions.flatMap((region) => region.ok ?? region.conflict?.b ?? []).join("\n");
}

/** Throws the server's own message if the text is not YAML. */
export function rewrite<Value>(text: string, change: (value: Value) => void): string {
  // The copy parts what aliases share.
  const draft = JSON.parse(JSON.stringify(readYaml(text).value ?? {}));
  change(draft);
  const wanted: unknown = JSON.parse(JSON.stringify(draft));
  const document: Document = parseDocument(text, { merge: true });
  const printed = document.toString(PRINTING);

  function reconciled(): string {
    document.contents = reconcile(document, document.contents, wanted) as Document["contents"];
    return document.toString(PRINTING);
  }

  // Changing an anchor changes its aliases too, which the next pass puts back.
  for (const attempt of [() => inOwnLayout(text, printed, reconciled()), reconciled]) {
    try {
      const result = attempt();
      if (canonical(readYaml(result).value) === canonical(wanted)) return result;
    } catch {
      // An alias has lost its anchor.
    }
  }
  return stringify(wanted, PRINTING);
}
