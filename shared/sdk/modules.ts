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

/** Members that other members use, and logic does not see under these names. */
export const INNER_MEMBERS = ["multipart", "search", "searchWithPattern"];
