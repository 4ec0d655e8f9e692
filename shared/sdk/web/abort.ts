import { Event, EventTarget } from "event-target-shim";

class DOMException extends Error {
  constructor(message = "", name = "Error") {
    super(message);
    this.name = name;
  }
}

class AbortSignal extends EventTarget {
  aborted = false;
  reason: unknown;
  onabort: ((event: globalThis.Event) => void) | null = null;

  static abort(reason?: unknown): AbortSignal {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delayMs: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(
      () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")),
      delayMs,
    );
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => void abort(signal, source.reason));
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

function abort(
  signal: AbortSignal,
  reason: unknown = new DOMException("This operation was aborted", "AbortError"),
): AbortSignal {
  if (signal.aborted) return signal;
  signal.aborted = true;
  signal.reason = reason;
  signal.addEventListener("abort", (event) => signal.onabort?.(event));
  signal.dispatchEvent(new Event("abort"));
  return signal;
}

class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}

export const create = (): object => ({ AbortController, AbortSignal, DOMException, Event, EventTarget });
