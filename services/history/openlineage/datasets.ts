// Lineage nodes as OpenLineage names them, so that other tools which use the same table, topic or file meet ours.

export interface Dataset {
  namespace: string;
  name: string;
}

/** For jobs, and for datasets that have no address: routes, and places whose address is a secret. */
export const NAMESPACE = "logicrail";

const PORTS: Record<string, number> = { postgres: 5432, mysql: 3306 };

/** Undefined for a node that holds no data, such as a schedule or a parent process. */
export function datasetOf(node: string): Dataset | undefined {
  if (/^(process|schedule|trigger):/.test(node)) return undefined;
  const [, kind, scheme = "", host = "", path = ""] = /^(\w+):(\w+):\/\/([^/]*)\/?(.*)$/s.exec(node) ?? [];
  if (!kind) return { namespace: NAMESPACE, name: node };
  if (scheme === "file") return { namespace: "file", name: `/${path}` };

  const namespace = `${scheme}://${host}${PORTS[scheme] && !/:\d+$/.test(host) ? `:${PORTS[scheme]}` : ""}`;
  if (kind !== "table") return { namespace, name: path || "/" };
  const [, database, table = ""] = /^(?:([^/]*)\/)?(.*)$/s.exec(path) ?? [];
  // A table's node leaves out what its statement did: the database, and in PostgreSQL the schema `public`.
  const leading = scheme === "postgres" ? [database, "public"] : [database];
  const missing = leading.slice(0, Math.max(0, leading.length + 1 - table.split(".").length));
  return { namespace, name: [...missing.filter(Boolean), table].join(".") };
}
