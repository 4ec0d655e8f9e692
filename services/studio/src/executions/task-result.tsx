import type { ReactNode } from "react";
import { Code } from "../ui/code.tsx";
import type { Task } from "./actions.tsx";

export function TaskResult({ task: { status, result, binary, statusCode } }: { task: Task }): ReactNode {
  if (result === null && status !== "success") return <p className="muted">There is no result.</p>;
  const notes = [statusCode && `HTTP status ${statusCode}`, binary && "Bytes, shown as base64"].filter(Boolean);
  return (
    <>
      <Code label="Result" text={binary ? String(result) : JSON.stringify(result, null, 2)} />
      {notes.length > 0 && <p className="caption">{notes.join(" · ")}</p>}
    </>
  );
}
