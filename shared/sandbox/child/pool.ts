import type { Channel } from "../channel.ts";
import { NOTICE, type Notice, type Order, type SetUp } from "../protocol.ts";
import { Isolate } from "./isolate.ts";
import type { Run } from "./run.ts";
import type { Runner } from "./runner.ts";
import type { Seat } from "./seat.ts";

const MB = 2 ** 20;
const MAX_SEATS = 512;
const MAX_IDLE_SEATS = 48;
const MAX_LOADING = 4;
const IDLE_MS = 60_000;
/** Results are sent, and the pipe is read, at least this often. */
const TURN_MS = 2;
const WATCH_MS = 50;
/** An isolate that was ended is stuck in a built-in if its thread has not come back by then. */
const STUCK_MS = 2000;
const DEFAULT_MEMORY = 128 * MB;

/** All the isolates of this process, and the order in which data processes get its thread. */
export class Pool {
  readonly channel: Channel<Notice, Order>;
  readonly setUp: SetUp;
  readonly runs = new Map<number, Run>();
  readonly #seats = new Set<Seat>();
  readonly #computing = new Set<Seat>();
  readonly #awake = new Set<Runner>();
  /** They want an isolate, and were refused one. */
  readonly #wanting = new Set<Runner>();
  #loading = 0;
  #spare: Isolate | undefined;
  #turnIsDue = false;
  #watchTimer: NodeJS.Timeout | undefined;
  #statusTimer: NodeJS.Timeout | undefined;

  constructor(channel: Channel<Notice, Order>, setUp: SetUp) {
    this.channel = channel;
    this.setUp = setUp;
    this.#prepareSpare();
    setInterval(() => this.#evict(performance.now() - IDLE_MS), IDLE_MS / 4).unref();
  }

  wake(runner: Runner): void {
    this.#awake.add(runner);
    if (this.#turnIsDue) return;
    this.#turnIsDue = true;
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    this.#turnIsDue = false;
    const until = performance.now() + TURN_MS;
    for (const runner of this.#awake) {
      this.#awake.delete(runner);
      if (!runner.work(until)) continue;
      this.wake(runner);
      break;
    }
    this.channel.flush();
  };

  later(delayMs: number, action: () => void): void {
    setTimeout(action, delayMs).unref();
  }

  /** Gives nothing if too many are loading or in use; the runner is then woken when that has changed. */
  takeIsolate(runner: Runner): Isolate | undefined {
    this.#evict(0);
    if (this.#loading >= MAX_LOADING || this.#seats.size >= MAX_SEATS) {
      this.#wanting.add(runner);
      return undefined;
    }
    this.#loading++;
    const { memoryBytes, isolation } = runner.process;
    const spare = this.#spare;
    if (spare?.memoryBytes !== memoryBytes || isolation === "fresh") {
      return new Isolate(this.setUp, memoryBytes, isolation === "shared");
    }
    this.#spare = undefined;
    this.later(100, () => this.#prepareSpare());
    return spare;
  }

  #prepareSpare(): void {
    if (this.setUp.keepSpare) this.#spare ??= new Isolate(this.setUp, DEFAULT_MEMORY, true);
  }

  loaded(): void {
    this.#loading--;
    this.#wakeWanting();
  }

  #wakeWanting(): void {
    for (const runner of this.#wanting.values().take(MAX_LOADING)) {
      this.#wanting.delete(runner);
      this.wake(runner);
    }
  }

  add(seat: Seat): void {
    this.#seats.add(seat);
    this.#tellStatusSoon();
  }

  remove(seat: Seat): void {
    this.#seats.delete(seat);
    this.#wakeWanting();
    this.#tellStatusSoon();
    if (seat.computing) this.later(STUCK_MS, () => this.#computing.has(seat) && this.spoil());
  }

  /** Ends idle isolates that were last used before `time`, and the longest unused of too many. */
  #evict(time: number): void {
    const idle = [...this.#seats].filter((seat) => seat.isIdle).sort((a, b) => b.lastUsedAt - a.lastUsedAt);
    for (const [rank, seat] of idle.entries()) if (rank >= MAX_IDLE_SEATS || seat.lastUsedAt < time) seat.end();
  }

  watch(seat: Seat): void {
    this.#computing.add(seat);
    this.#watchTimer ??= setTimeout(this.#check, WATCH_MS);
  }

  unwatch(seat: Seat): void {
    this.#computing.delete(seat);
  }

  /** An isolate's limit misses native memory, such as Intl's, and is noticed late in a built-in that allocates much. */
  readonly #check = (): void => {
    this.#watchTimer = this.#computing.size > 0 ? setTimeout(this.#check, WATCH_MS) : undefined;
    if (this.#wanting.size > 0) this.#wakeWanting();
    const time = performance.now();
    const long = [...this.#computing].filter((seat) => !seat.isGone && time - seat.computingSince > WATCH_MS);
    if (long.length === 0) return;
    const { rss, heapTotal, external } = process.memoryUsage();
    let allowed = 384 * MB + heapTotal + external;
    for (const seat of this.#seats) allowed += seat.isIdle ? 16 * MB : 2 * seat.isolate.memoryBytes;
    if (rss < allowed) return;
    this.spoil();
    for (const seat of long) seat.endForProcessMemory(this.setUp.writeThrough);
  };

  spoil(): void {
    this.channel.send([NOTICE.spoiled]);
  }

  #tellStatusSoon(): void {
    this.#statusTimer ??= setTimeout(() => {
      this.#statusTimer = undefined;
      this.tellStatus();
    }, 100);
  }

  tellStatus(): void {
    this.channel.send([NOTICE.status, this.#seats.size, process.memoryUsage.rss()]);
  }
}
