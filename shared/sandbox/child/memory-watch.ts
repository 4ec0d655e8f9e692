import type { Seat } from "./seat.ts";

const MB = 2 ** 20;
const INTERVAL_MS = 50;
/** Growth that no isolate explains and that is still no fault: memory that was freed often stays resident. */
const MARGIN = { shared: 256 * MB, alone: 48 * MB };
/** What an isolate takes beside its heap. */
const ISOLATE_BYTES = 4 * MB;

/**
 * An isolate's limit misses native memory, such as Intl's and that of resizable buffers, and V8 checks it only between
 * built-ins, one of which may fill gigabytes. So the process's own size is watched while a slice runs long.
 */
export class MemoryWatch {
  readonly #seats: ReadonlySet<Seat>;
  readonly #isAlone: boolean;
  readonly #onExcess: () => void;
  /** For each slice under way, the unexplained memory when it was first seen. */
  readonly #slices = new Map<Seat, number | undefined>();
  #timer: NodeJS.Timeout | undefined;

  constructor(seats: ReadonlySet<Seat>, isAlone: boolean, onExcess: () => void) {
    this.#seats = seats;
    this.#isAlone = isAlone;
    this.#onExcess = onExcess;
  }

  watch(seat: Seat): void {
    this.#slices.set(seat, undefined);
    this.#timer ??= setTimeout(this.#check, INTERVAL_MS);
  }

  unwatch(seat: Seat): void {
    this.#slices.delete(seat);
  }

  isWatching(seat: Seat): boolean {
    return this.#slices.has(seat);
  }

  readonly #check = (): void => {
    this.#timer = undefined;
    if (this.#slices.size === 0) return;
    this.#timer = setTimeout(this.#check, INTERVAL_MS);
    const { rss, heapTotal, external } = process.memoryUsage();
    let unexplained = rss - heapTotal - external;
    let allowed = this.#isAlone ? MARGIN.alone : MARGIN.shared;
    for (const { isolate, computing, isLoaded } of this.#seats) {
      unexplained -= ISOLATE_BYTES;
      if (computing) allowed += 2 * isolate.memoryBytes;
      else if (isLoaded && !isolate.isDisposed) unexplained -= isolate.heldBytes;
    }
    for (const [seat, before] of this.#slices) {
      if (before === undefined) this.#slices.set(seat, unexplained);
      else if (unexplained - before > allowed) {
        this.#onExcess();
        seat.endForProcessMemory(this.#isAlone);
      }
    }
  };
}
