import { type ReactNode, useState } from "react";
import { TextButton } from "../ui/buttons.tsx";
import { clock, count } from "../ui/format.ts";
import type { Tone } from "../ui/pill.tsx";
import type { Execution } from "./actions.tsx";
import "./executions.css";

interface LogLine {
  timestamp: string;
  level: string;
  logic: string;
  message: string;
}

const PAGE = 500;
const TONES: Record<string, Tone> = { info: "info", warn: "warn", error: "bad" };

export const logsOf = ({ tasks }: Execution): LogLine[] =>
  tasks.flatMap(({ attempts }) =>
    attempts.flatMap(({ logics }) =>
      logics.flatMap(({ name, logs }) => logs.map((line) => ({ ...line, logic: name }))),
    ),
  );

export function Logs({ lines, compact }: { lines: LogLine[]; compact?: boolean }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  if (lines.length === 0) return <p className="muted">Nothing was logged.</p>;
  return (
    <>
      <div className="logs mono" data-compact={compact}>
        {lines.slice(0, shown).map(({ timestamp, level, logic, message }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
          <div key={index} data-tone={TONES[level] ?? "plain"}>
            {!compact && (
              <time className="muted" dateTime={timestamp}>
                {clock(timestamp)}
              </time>
            )}
            <span className="toned">{level}</span>
            {!compact && <span className="muted clip">{logic}</span>}
            <span>{message}</span>
          </div>
        ))}
      </div>
      {lines.length > shown && (
        <div>
          <TextButton onClick={() => setShown(shown * 4)}>Show more of {count(lines.length)}</TextButton>
        </div>
      )}
    </>
  );
}
