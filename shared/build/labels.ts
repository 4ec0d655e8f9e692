import type { AnyNode } from "acorn";
import { simple } from "acorn-walk";
import { type Analysis, keyOf } from "./program.ts";

/** The values of `labelName` properties, as far as they can be told without running the code. */
export function labelsOf({ variableOf, around }: Analysis): string[] {
  /** The literals and object literals that an expression may stand for. */
  function valuesOf(node: AnyNode, seen: Set<AnyNode>): AnyNode[] {
    if (seen.has(node)) return [];
    seen.add(node);
    const follow = (nodes: AnyNode[]): AnyNode[] => nodes.flatMap((each) => valuesOf(each, seen));
    switch (node.type) {
      case "ConditionalExpression":
        return follow([node.consequent, node.alternate]);
      case "LogicalExpression":
        return follow([node.left, node.right]);
      case "Identifier": {
        const writes = variableOf(node)?.references.filter((each) => each.isWriteOnly() && !each.partial) ?? [];
        const fresh = writes.flatMap((each) => (each.writeExpr ?? []) as AnyNode | AnyNode[]);
        return follow(fresh);
      }
      case "MemberExpression": {
        const key = keyOf(node);
        // The same object may be read again for another key.
        const objects = valuesOf(node.object, new Set(seen));
        const properties = objects.flatMap((each) => (each.type === "ObjectExpression" ? each.properties : []));
        return follow(
          properties.flatMap((each) => (each.type === "Property" && keyOf(each) === key ? each.value : [])),
        );
      }
      default:
        return [node];
    }
  }

  const labels = new Set<string>();
  simple(around("labelName"), {
    Property(property) {
      if (keyOf(property) !== "labelName") return;
      for (const value of valuesOf(property.value, new Set())) {
        if (value.type === "Literal" && typeof value.value === "string") labels.add(value.value);
        if (value.type === "TemplateLiteral" && value.expressions.length === 0) {
          labels.add(value.quasis[0]?.value.cooked ?? "");
        }
      }
    },
  });
  labels.delete("");
  return [...labels].sort();
}
