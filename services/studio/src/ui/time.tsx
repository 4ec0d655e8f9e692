import type { ReactNode } from "react";
import { fromNow, moment } from "./format.ts";

export function Time({ at, relative }: { at: string | null | undefined; relative?: boolean }): ReactNode {
  if (!at) return <span className="muted">–</span>;
  return (
    <time className="muted" dateTime={at} title={at}>
      {relative ? fromNow(at) : moment(at)}
    </time>
  );
}
