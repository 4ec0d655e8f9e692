import { parsePatch } from "diff";
import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import type { Change, Comparison } from "../../../../shared/api/releases.ts";
import { plural } from "../ui/format.ts";
import { type Line, Lines } from "../ui/lines.tsx";
import { Card } from "../ui/page.tsx";
import { Pill, type Tone } from "../ui/pill.tsx";

const SHOWN_LINES = 2000;
const CHANGE_TONES: Record<Change["change"], Tone> = { added: "good", changed: "info", removed: "bad" };

export function Changes({ changes }: { changes: Change[] }): ReactNode {
  const shown = changes.filter(({ kind }) => kind !== "file");
  if (shown.length === 0) return null;
  return (
    <div className="row wrap">
      {shown.map(({ kind, name, change }) => (
        <Pill key={`${kind} ${name}`} tone={CHANGE_TONES[change]}>{`${kind} ${name} ${change}`}</Pill>
      ))}
    </div>
  );
}

function linesOf(patch: string): Line[] {
  return (parsePatch(patch)[0]?.hunks ?? []).flatMap(({ newStart, lines }, index) => {
    let number = newStart;
    const own = lines
      .filter((text) => !text.startsWith("\\"))
      .map(
        (text): Line =>
          text.startsWith("-")
            ? { text, tone: "bad" }
            : { text, number: number++, tone: text.startsWith("+") ? "good" : undefined },
      );
    return index > 0 ? [{ text: "⋯" }, ...own] : own;
  });
}

export function Patches({ patches }: Pick<Comparison, "patches">): ReactNode {
  return patches.map(({ path, patch }) => {
    const lines = linesOf(patch);
    return (
      <Card
        key={path}
        title={
          <>
            <FileDiff className="muted" />
            {path}
          </>
        }
      >
        <Lines lines={lines.slice(0, SHOWN_LINES)} />
        {lines.length > SHOWN_LINES && (
          <p className="padded muted">and {plural(lines.length - SHOWN_LINES, "more line")}</p>
        )}
      </Card>
    );
  });
}
