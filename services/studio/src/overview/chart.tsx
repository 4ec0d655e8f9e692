import { type PointerEvent, type ReactNode, useState } from "react";
import type { Stats } from "../../../control/routes/history/stats.ts";
import { moment } from "../ui/format.ts";

type Point = Stats["series"][number]["points"][number];

export interface Trace {
  label: string;
  colour: string;
  heightOf(point: Point): number;
}

interface Props {
  stats: Stats;
  label: string;
  /** Bars are stacked. */
  kind: "bars" | "lines";
  traces: Trace[];
  format(value: number): string;
}

/** The least of 2, 4, 6, 8 or 10 times a power of ten that holds the value, so that its half is round too. */
function ceilingOf(value: number): number {
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return Math.max(1, Math.ceil(value / step)) * step;
}

export function Legend({ traces }: { traces: Trace[] }): ReactNode {
  return traces.map(({ label, colour }) => (
    <span key={label} className="row caption legend">
      <i className="dot" style={{ background: colour }} />
      {label}
    </span>
  ));
}

export function Chart({ stats: { from, to, intervalMs, series }, label, kind, traces, format }: Props): ReactNode {
  const [hovered, setHovered] = useState<number>();
  const start = Math.floor(Date.parse(from) / intervalMs) * intervalMs;
  const slots = Math.floor((Date.parse(to) - start) / intervalMs) + 1;
  const points = new Map(
    series[0]?.points.map((point) => [Math.floor((Date.parse(point.at) - start) / intervalMs), point]),
  );
  const heightsOf = (point: Point): number[] => traces.map(({ heightOf }) => heightOf(point));
  const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
  const top = ceilingOf(
    Math.max(
      0,
      ...[...points.values()].flatMap((point) => (kind === "bars" ? sum(heightsOf(point)) : heightsOf(point))),
    ),
  );

  function pathOf(index: number): string {
    const steps = Array.from(points, ([slot, point]) => {
      const heights = heightsOf(point).map((height) => (height / top) * 100);
      const own = heights[index] as number;
      if (kind === "bars") return `M${slot + 0.12},${100 - sum(heights.slice(0, index))}h0.76v${-own}h-0.76z`;
      // A line breaks where nothing ran, and a lone point shows as a dot.
      return `${points.has(slot - 1) ? "L" : "M"}${slot + 0.5},${100 - own}h0`;
    });
    return steps.join("");
  }

  function hover({ clientX, currentTarget }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    setHovered(Math.min(slots - 1, Math.floor(((clientX - left) / width) * slots)));
  }

  const shown = hovered === undefined ? undefined : points.get(hovered);
  const isShort = Date.parse(to) - start < 2 * 86_400_000;
  const timeAt = (share: number): string =>
    moment(start + share * slots * intervalMs).replace(isShort ? /^.*, |:\d\d$/g : /,.*/, "");
  return (
    <div className="chart caption" role="img" aria-label={label}>
      <div className="chart-y">
        {[1, 0.5, 0].map((share) => (
          <span key={share}>{format(top * share)}</span>
        ))}
      </div>
      <div className="plot" onPointerMove={hover} onPointerLeave={() => setHovered(undefined)}>
        <svg viewBox={`0 0 ${slots} 100`} preserveAspectRatio="none" aria-hidden="true" data-kind={kind}>
          {hovered !== undefined && <rect x={hovered} width={1} height={100} />}
          {traces.map((trace, index) => (
            <path key={trace.label} d={pathOf(index)} style={{ color: trace.colour }} />
          ))}
        </svg>
        {shown && (
          <div className="card tip" style={{ [(hovered ?? 0) > slots / 2 ? "left" : "right"]: 8 }}>
            <div>{moment(shown.at)}</div>
            {traces.map((trace) => (
              <div key={trace.label} className="row">
                <Legend traces={[trace]} />
                <span className="end">{format(trace.heightOf(shown))}</span>
              </div>
            ))}
          </div>
        )}
      </div>
      <div className="chart-x">
        {[0, 0.25, 0.5, 0.75, 1].map((share) => (
          <span key={share}>{timeAt(share)}</span>
        ))}
      </div>
    </div>
  );
}
