import { ISOLATE_HALVES } from "../agents/isolate-table.ts";

/** The members of each file that is loaded on first use, by its path under shared/. Each exports an `IsolateHalf`. */
export const LAZY_MODULES: Record<string, string[]> = {
  "sdk/process-agent": ["ProcessAgent"],
  "sdk/web/abort": ["AbortController", "AbortSignal", "DOMException", "Event", "EventTarget"],
  "sdk/web/crypto": ["crypto"],
  "sdk/web/fetch-types": ["Request", "Response"],
  "sdk/web/form-data": ["Blob", "File", "FormData"],
  "sdk/web/headers": ["Headers"],
  "sdk/web/multipart": ["multipart"],
  "sdk/web/streams": ["ReadableStream", "TransformStream", "WritableStream"],
  "sdk/web/structured-clone": ["structuredClone"],
  "sdk/web/url": ["URL", "URLSearchParams"],
  ...Object.fromEntries(Object.entries(ISOLATE_HALVES).map(([folder, names]) => [`agents/${folder}/isolate`, names])),
};

/**
 * Evaluating a module costs more than a call through it, so an isolate evaluates these once. They keep no state outside
 * `create`. What `create` gives is made for each task, or for `frozen` ones made once and frozen like a built-in.
 */
export const KEPT_MODULES: Record<string, "frozen" | "fresh"> = {
  "sdk/web/fetch-types": "frozen",
  "sdk/web/headers": "frozen",
  "agents/database/isolate": "fresh",
  "agents/files/isolate": "fresh",
  "agents/http/isolate": "fresh",
  "agents/local-storage/isolate": "fresh",
};

/** Members that other members use, and logic does not see under these names. */
export const INNER_MEMBERS = ["multipart", "search", "searchWithPattern"];
