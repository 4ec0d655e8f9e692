import { availableParallelism } from "node:os";
import type { Bundle, DataProcess } from "../../model/release.ts";
import { type Definition, NOTICE } from "../protocol.ts";
import type { Pool } from "./pool.ts";
import type { Run } from "./run.ts";
import type { Seat } from "./seat.ts";

/** Isolates of one data process that compute at once. */
const MAX_COMPUTING = Math.max(4, availableParallelism());
/** Isolates of one data process, counting those that are full of waiting tasks. */
const MAX_SEATS = { shared: 16, fresh: 256 };
/** Tasks wait this long for a busy isolate before another is started. */
const PATIENCE_MS = 10;
/** A first slice that takes less is tried on the process's own thread. */
const BRIEF_MS = 2;
const SLOW_MS = 10;
const SLOW_MEMORY_MS = 2000;

/** One revision of a data process: its isolates, and the runs that have not started. Their clocks are not running. */
export class Runner {
  readonly pool: Pool;
  readonly key: number;
  readonly project: string;
  readonly process: DataProcess;
  readonly bundles: Bundle[];
  readonly queue = new Set<Run>();
  readonly #seats: Seat[] = [];
  /** The runs that one isolate may hold. */
  #capacity: number;
  #isQuick = false;
  #slowUntil = 0;
  #longSlices = 0;
  #growTimer: NodeJS.Timeout | undefined;

  constructor(pool: Pool, { key, project, process, bundles }: Definition) {
    this.pool = pool;
    this.key = key;
    this.project = project;
    this.process = process;
    this.bundles = bundles;
    this.#capacity = this.#fullCapacity;
  }

  get #fullCapacity(): number {
    return this.process.isolation === "fresh" ? 1 : Number.POSITIVE_INFINITY;
  }

  /** Waiting tasks share their isolate's memory limit, so one that is half full takes no more. */
  #accepts(seat: Seat): boolean {
    if (!seat.isLoaded || seat.computing || seat.isGone || seat.runs.size >= this.#capacity) return false;
    return seat.runs.size === 0 || seat.isolate.usedBytes < this.process.memoryBytes / 2;
  }

  /** Starts runs until `until`. Gives true if more could start now. */
  work(until: number): boolean {
    for (const run of this.queue) {
      const seat = this.#seats.find((each) => this.#accepts(each)) ?? this.#takeBack();
      if (!seat) {
        this.#grow();
        return false;
      }
      const time = performance.now();
      if (time > until) return true;
      this.#begin(run, seat, time);
    }
    return false;
  }

  #begin(run: Run, seat: Seat, time: number): void {
    if (this.#isQuick && !run.careful) {
      if (seat.tryQuickly(run, time)) {
        this.#longSlices = run.computeMs > BRIEF_MS ? this.#longSlices + 1 : 0;
        if (this.#longSlices >= 3) this.#isQuick = false;
        this.queue.delete(run);
        return;
      }
      run.careful = true;
      this.#isQuick = false;
      if (seat.isGone) {
        this.pool.wake(this);
        return;
      }
    }
    this.queue.delete(run);
    seat.start(run);
  }

  /** Called when an isolate has fallen idle. New runs and resumed ones take turns in it. */
  offer(seat: Seat): void {
    if (seat.isGone) return;
    if (this.process.isolation === "fresh" && seat.slices > 0 && seat.runs.size === 0) {
      seat.end();
      return;
    }
    if (this.queue.size > 0 && seat.wasResumed && this.work(performance.now() + 1)) this.pool.wake(this);
    seat.resume();
    if (this.queue.size > 0 && !seat.computing) this.pool.wake(this);
  }

  noteFirstSlice(cpuMs: number, wasCold: boolean): void {
    const time = performance.now();
    if (cpuMs > SLOW_MS && !wasCold) this.#slowUntil = time + SLOW_MEMORY_MS;
    this.#isQuick = cpuMs < BRIEF_MS && time > this.#slowUntil && this.process.isolation === "shared";
    this.#longSlices = 0;
  }

  /** That many runs together passed the memory limit. */
  shareLess(runs: number): void {
    this.#capacity = Math.min(this.#capacity, Math.ceil(runs / 2));
    this.pool.later(60_000, () => {
      this.#capacity = Math.min(this.#capacity * 2, this.#fullCapacity);
    });
  }

  #grow(): void {
    const seats = this.#seats;
    const loading = seats.filter((seat) => !seat.isLoaded).length;
    const computing = seats.filter((seat) => seat.computing).length;
    const isFresh = this.process.isolation === "fresh";
    if (seats.length >= MAX_SEATS[this.process.isolation] || loading + computing >= MAX_COMPUTING) return;
    if (loading >= (isFresh ? this.queue.size : 1)) return;
    if (computing === 0 || isFresh || this.#isHeldUp(performance.now())) {
      this.#addSeat();
      return;
    }
    this.#growTimer ??= setTimeout(() => {
      this.#growTimer = undefined;
      this.pool.wake(this);
    }, PATIENCE_MS);
  }

  /** Brief slices gain from more isolates only as far as there are cores; a long one may never end. */
  #isHeldUp(time: number): boolean {
    const busy = this.#seats.filter((seat) => seat.computing);
    if (busy.every((seat) => time - seat.computingSince > PATIENCE_MS)) return true;
    const first = this.queue.values().next().value as Run;
    return busy.length < availableParallelism() && time - first.queuedAt > PATIENCE_MS;
  }

  /** With no isolate of its own, it takes an idle one that still has its code. */
  #takeBack(): Seat | undefined {
    const seat =
      this.#seats.length === 0 ? this.pool.idleSeat(({ isolate }) => isolate.hasLoaded(this.key)) : undefined;
    if (!seat) return undefined;
    seat.passTo(this);
    this.#seats.push(seat);
    return seat;
  }

  async #addSeat(): Promise<void> {
    const { pool, key, process, bundles } = this;
    const seat = pool.seatFor(this);
    if (!seat) return;
    this.#seats.push(seat);
    try {
      const { limits, limitNames } = pool.setUp;
      const settings = { process, styles: bundles.map(({ style }) => style), limits, limitNames };
      if (!seat.isLoaded) await seat.isolate.load(key, settings, bundles);
      seat.isLoaded = true;
    } catch (error) {
      for (const run of this.queue) {
        pool.runs.delete(run.id);
        pool.channel.send([NOTICE.unloadable, run.id, (error as Error).message]);
      }
      this.queue.clear();
      seat.end();
    }
    pool.loaded();
    pool.wake(this);
  }

  leave(seat: Seat): void {
    this.#seats.splice(this.#seats.indexOf(seat), 1);
  }

  remove(seat: Seat): void {
    this.leave(seat);
    this.pool.remove(seat);
    if (this.queue.size > 0) this.pool.wake(this);
  }
}
