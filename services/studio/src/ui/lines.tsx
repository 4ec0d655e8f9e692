import type { ReactNode } from "react";
import type { Tone } from "./pill.tsx";

export interface Line {
  text: string;
  number?: number;
  tone?: Tone;
}

/** Source code with some lines marked. */
export function Lines({ lines }: { lines: Line[] }): ReactNode {
  return (
    <div className="lines mono">
      {lines.map(({ text, number, tone }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
        <div key={index} data-tone={tone}>
          <span className="line-number">{number}</span>
          <span>{text.slice(0, 2000)}</span>
        </div>
      ))}
    </div>
  );
}
