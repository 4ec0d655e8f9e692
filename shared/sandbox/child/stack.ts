import { SourceMap, type SourceMapping } from "node:module";
import type { Bundle } from "../../model/release.ts";
import type { Frame } from "../../sdk/wall.ts";

const maps = new WeakMap<Bundle, SourceMap>();

function lineOf(bundle: Bundle, [, line, column, name]: Frame): string {
  if (!maps.has(bundle)) maps.set(bundle, new SourceMap(JSON.parse(bundle.sourceMap)));
  const found = maps.get(bundle)?.findEntry(line - 1, column - 1) as Partial<SourceMapping>;
  // The nearest mapping is on another line for code that the bundler added.
  if (found.generatedLine !== line - 1 || found.originalSource === undefined) return "";
  const place = `${found.originalSource}:${(found.originalLine ?? 0) + 1}:${(found.originalColumn ?? 0) + 1}`;
  return /[^ ]$/.test(name) && !name.includes("?logic") ? `\n    at ${name} (${place})` : `\n    at ${place}`;
}

/** The lines of a stack trace, at their places in the user's source. */
export function formatFrames(bundles: Bundle[], frames: Frame[]): string {
  return frames.map((frame) => (bundles[frame[0]] ? lineOf(bundles[frame[0]] as Bundle, frame) : "")).join("");
}
