import { Button, VisuallyHidden } from "@mantine/core";
import type { CSSProperties, MouseEvent, ReactElement, ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { List } from "../../../../shared/api/list.ts";
import { setParams, useParams } from "./address.ts";
import { plural } from "./format.ts";

/** `fill` takes the spare width and cuts its text; `tight` takes only what it needs. */
export type Column<Row> = [
  title: string | ReactElement,
  cell: (row: Row) => ReactNode,
  kind?: "number" | "fill" | "tight",
];

interface TableProps<Row> {
  rows: Row[];
  /** A title in brackets is only read out. */
  columns: Column<Row>[];
  keyOf(row: Row, index: number): string | number;
  /** Where a click on a row leads. A cell must hold the same link, for the keyboard. */
  hrefOf?(row: Row): string;
  isSelected?(row: Row): boolean;
  empty?: ReactNode;
}

export function Table<Row>({ rows, columns, keyOf, hrefOf, isSelected, empty }: TableProps<Row>): ReactNode {
  function open({ target, currentTarget }: MouseEvent, row: Row): void {
    const clicked = target as Element;
    // React also passes on the clicks of a row's menu, which is elsewhere in the page.
    const isOwn = currentTarget.contains(clicked) && !clicked.closest("a, button, input, label");
    if (hrefOf && isOwn && !getSelection()?.toString()) navigate(hrefOf(row));
  }

  if (rows.length === 0) return empty;
  const kinds = columns.map(([, , kind]) => kind);
  const fill = kinds.includes(undefined) ? 30 : 100 / kinds.filter((kind) => kind === "fill").length;
  return (
    <div className="table">
      <table style={{ "--fill": `${fill}%` } as CSSProperties}>
        <thead>
          <tr>
            {columns.map(([title, , kind]) => (
              <th key={String(title)} data-kind={kind}>
                {typeof title === "string" && title.startsWith("(") ? (
                  <VisuallyHidden>{title.slice(1, -1)}</VisuallyHidden>
                ) : (
                  title
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={keyOf(row, index)}
              data-opens={!!hrefOf}
              data-selected={isSelected?.(row)}
              onClick={(event) => open(event, row)}
            >
              {columns.map(([title, cell, kind]) => (
                <td key={String(title)} data-kind={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** For a list whose `cursor` is in the URL. */
export function Pager({ list, noun, nouns }: { list: List<unknown>; noun: string; nouns?: string }): ReactNode {
  const { cursor } = useParams();
  if (list.total === 0 && !cursor) return null;
  return (
    <div className="pager row">
      <span className="muted">{plural(list.total, noun, nouns)}</span>
      {(cursor || list.next) && (
        <div className="row end">
          <Button variant="default" disabled={!cursor} onClick={() => setParams({})}>
            Newest
          </Button>
          <Button variant="default" disabled={!list.next} onClick={() => setParams({ cursor: list.next ?? "" })}>
            Older
          </Button>
        </div>
      )}
    </div>
  );
}
