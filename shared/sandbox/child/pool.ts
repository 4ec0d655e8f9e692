import type { Channel } from "../channel.ts";
import { NOTICE, type Notice, type Order, type SetUp } from "../protocol.ts";
import { Isolate } from "./isolate.ts";
import { MemoryWatch } from "./memory-watch.ts";
import type { Run } from "./run.ts";
import type { Runner } from "./runner.ts";
import { Seat } from "./seat.ts";

const MB = 2 ** 20;
const MAX_SEATS = 512;
const MAX_IDLE_SEATS = 48;
/** With this many isolates, a data process takes an idle one of its project over instead of starting another. */
const SEATS_BEFORE_SHARING = 8;
const MAX_LOADING = 4;
const IDLE_MS = 60_000;
/** Results are sent, and the pipe is read, at least this often. */
const TURN_MS = 2;
const WANTING_MS = 20;
/** An isolate that was ended is stuck in a built-in if its thread has not come back by then. */
const STUCK_MS = 2000;
const DEFAULT_MEMORY = 128 * MB;

/** All the isolates of this process, and the order in which data processes get its thread. */
export class Pool {
  readonly channel: Channel<Notice, Order>;
  readonly setUp: SetUp;
  readonly memory: MemoryWatch;
  readonly runs = new Map<number, Run>();
  readonly #seats = new Set<Seat>();
  readonly #awake = new Set<Runner>();
  /** They want an isolate, and were refused one. */
  readonly #wanting = new Set<Runner>();
  #loading = 0;
  #spare: Isolate | undefined;
  #turnIsDue = false;
  #wantingTimer: NodeJS.Timeout | undefined;
  #statusTimer: NodeJS.Timeout | undefined;

  constructor(channel: Channel<Notice, Order>, setUp: SetUp) {
    this.channel = channel;
    this.setUp = setUp;
    this.memory = new MemoryWatch(this.#seats, setUp.writeThrough, () => this.spoil());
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

  idleSeat(fits: (seat: Seat) => boolean): Seat | undefined {
    for (const seat of this.#seats) if (fits(seat) && seat.isIdle) return seat;
    return undefined;
  }

  /** Gives nothing if too many are loading or in use; the runner is then woken when that has changed. */
  seatFor(runner: Runner): Seat | undefined {
    const mayLoad = this.#loading < MAX_LOADING;
    const seat = mayLoad ? (this.#borrow(runner) ?? this.#add(runner)) : undefined;
    if (seat) this.#loading++;
    else {
      this.#wanting.add(runner);
      if (this.#loading === 0) this.later(WANTING_MS, () => this.#wakeWanting());
    }
    return seat;
  }

  #borrow(runner: Runner): Seat | undefined {
    if (this.#seats.size < SEATS_BEFORE_SHARING) return undefined;
    const seat = this.idleSeat((each) => each.suits(runner) && each.isolate.hasRoomFor(runner.bundles));
    seat?.passTo(runner);
    return seat;
  }

  #add(runner: Runner): Seat | undefined {
    this.#evict(0);
    if (this.#seats.size >= MAX_SEATS) return undefined;
    const seat = new Seat(runner, this.#isolateFor(runner));
    this.#seats.add(seat);
    this.#tellStatusSoon();
    return seat;
  }

  #isolateFor(runner: Runner): Isolate {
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
    for (const runner of this.#wanting) {
      this.#wanting.delete(runner);
      if (runner.queue.size === 0) continue;
      this.wake(runner);
      break;
    }
    // The runner that was woken may no longer need an isolate, and isolates that fall idle make room without a word.
    if (this.#wanting.size === 0) return;
    this.#wantingTimer ??= setTimeout(() => {
      this.#wantingTimer = undefined;
      this.#wakeWanting();
    }, WANTING_MS);
  }

  remove(seat: Seat): void {
    this.#seats.delete(seat);
    this.#wakeWanting();
    this.#tellStatusSoon();
    if (seat.computing) this.later(STUCK_MS, () => this.memory.isWatching(seat) && this.spoil());
  }

  /** Ends idle isolates that were last used before `time`, and the longest unused of too many. */
  #evict(time: number): void {
    const idle = [...this.#seats].filter((seat) => seat.isIdle).sort((a, b) => b.lastUsedAt - a.lastUsedAt);
    for (const [rank, seat] of idle.entries()) if (rank >= MAX_IDLE_SEATS || seat.lastUsedAt < time) seat.end();
  }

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
