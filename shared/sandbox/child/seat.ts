import { DONE, OP, type Report } from "../../sdk/wall.ts";
import { NOTICE, type StopCause } from "../protocol.ts";
import { callHostFunction } from "./host-functions.ts";
import { type Entry, type Isolate, type IsolateOwner, isTimeout } from "./isolate.ts";
import type { Run } from "./run.ts";
import type { Runner } from "./runner.ts";
import { formatFrames } from "./stack.ts";

/** The longest that a task's first slice may hold this process's own thread. */
const QUICK_MS = 20;
/** For calls that run no logic. It matters only if logic has replaced built-ins. */
const BOOKKEEPING_MS = 1000;
/** How long a slice may outlast its deadline or its cancel before its isolate is ended instead. */
const OVERRUN_MS = 250;
/** A shorter wait for the isolate is ordinary scheduling, and counts against the task's time. */
const HELD_UP_MS = 10;

/**
 * An isolate and the runs that live in it. A run computes in slices, one at a time in an isolate. A call on this
 * process's own thread costs a tenth of one on the isolate's, but stops all else; so only a first slice goes that way,
 * since nothing of it has left the isolate and it can be dropped and done again if it takes long.
 */
export class Seat implements IsolateOwner {
  readonly runs = new Set<Run>();
  readonly isolate: Isolate;
  /** The run whose slice is under way on the isolate's thread, and since when. */
  computing: Run | undefined;
  computingSince = 0;
  isLoaded = false;
  isGone = false;
  slices = 0;
  /** Its last slice was not the start of a run. */
  wasResumed = false;
  lastUsedAt = performance.now();
  #runner: Runner;
  readonly #ready = new Set<Run>();
  /** Runs that ended while the isolate was busy, and that it still remembers. */
  #toDrop: number[] = [];

  constructor(runner: Runner, isolate: Isolate) {
    this.#runner = runner;
    this.isolate = isolate;
    isolate.owner = this;
  }

  get isIdle(): boolean {
    return this.isLoaded && this.runs.size === 0 && this.#runner.queue.size === 0;
  }

  /** Whether an idle isolate may serve that data process next. Even locked down, it never serves two projects. */
  suits({ project, process }: Runner): boolean {
    const own = this.#runner;
    const isAlike = own.project === project && own.process.memoryBytes === process.memoryBytes;
    return isAlike && own.process.isolation === "shared" && process.isolation === "shared";
  }

  /** It must be idle, so the tasks in an isolate are always those of one data process. */
  passTo(runner: Runner): void {
    this.#runner.leave(this);
    this.#runner = runner;
    this.lastUsedAt = performance.now();
    this.isLoaded = this.isolate.hasLoaded(runner.key);
    if (this.isLoaded) this.isolate.enterNow([OP.serve, runner.key, 0], BOOKKEEPING_MS);
    else this.slices = 0;
  }

  /** Runs a first slice on this thread. Gives false, having left no trace, if it did not end in time and cleanly. */
  tryQuickly(run: Run, time: number): boolean {
    this.runs.add(run);
    let report: Report | undefined;
    let now = time;
    try {
      this.isolate.enterNow(run.startEntry(OP.startQuietly, time), QUICK_MS);
      while (report === undefined) {
        now = performance.now();
        if (now - time > QUICK_MS) break;
        report = this.isolate.enterNow([OP.proceed, run.id, now], QUICK_MS);
      }
    } catch {}
    if (report === undefined) {
      this.runs.delete(run);
      run.decoders = undefined;
      this.#toDrop.push(run.id);
      this.#dropEnded();
      return false;
    }
    this.#admit(run, time);
    run.computeMs = now - time;
    this.#take(run, report, now);
    return true;
  }

  start(run: Run): void {
    const time = performance.now();
    const entry = run.startEntry(OP.start, time);
    this.runs.add(run);
    this.#admit(run, time);
    void this.#compute(run, entry);
  }

  #admit(run: Run, time: number): void {
    run.commit();
    run.seat = this;
    run.startedAt = this.lastUsedAt = time;
    run.deadline = time + this.#runner.process.timeoutMs;
  }

  deliver(run: Run, delivery: Run["inbox"][0]): void {
    run.inbox.push(delivery);
    if (run !== this.computing && !this.#ready.has(run)) this.#makeReady(run);
    this.resume();
  }

  /** A run's clock stops while it waits for the isolate, so that a neighbour's loop does not time it out. */
  #makeReady(run: Run): void {
    clearTimeout(run.timer);
    run.readySince = performance.now();
    this.#ready.add(run);
  }

  resume(): void {
    if (this.computing) return;
    const run = this.#ready.values().next().value;
    if (!run) return;
    this.#ready.delete(run);
    const time = performance.now();
    if (time - run.readySince > HELD_UP_MS) run.deadline += time - run.readySince;
    const [op, ...values] = run.inbox.shift() as Run["inbox"][0];
    void this.#compute(run, [op, run.id, time, ...values]);
  }

  async #compute(run: Run, first: Entry): Promise<void> {
    const { pool } = this.#runner;
    const isFirst = first[0] === OP.start;
    this.computing = run;
    this.computingSince = performance.now();
    pool.channel.send([NOTICE.computing, run.id]);
    pool.channel.flush();
    this.#arm(run, run.deadline + OVERRUN_MS, () => this.#abandon(run, "timeout"));
    pool.memory.watch(this);
    const cpuBefore = this.isolate.cpuMs;
    const outcome = await this.#slice(run, first);
    pool.memory.unwatch(this);
    if (this.isGone) return;
    this.computing = undefined;
    if (this.isolate.isDisposed) return this.outOfMemory(run);

    const cpuMs = this.isolate.cpuMs - cpuBefore;
    run.computeMs += cpuMs;
    this.lastUsedAt = performance.now();
    if (isFirst) this.#runner.noteFirstSlice(cpuMs, this.slices === 0);
    this.slices++;
    this.wasResumed = !isFirst;
    if (outcome === undefined) this.#stop(run, run.isCancelled ? "cancelled" : "timeout");
    else this.#take(run, outcome, this.lastUsedAt);
    this.#dropEnded();
    this.#runner.offer(this);
  }

  /** Gives the run's report, or undefined if its time ran out, it was cancelled or its isolate has ended. */
  async #slice(run: Run, first: Entry): Promise<Report | undefined> {
    for (let entry = first; ; ) {
      const left = Math.ceil(run.deadline - performance.now());
      if (left <= 0 || run.isCancelled) return undefined;
      try {
        await this.isolate.enter(entry, left);
        const report = this.isolate.enterNow([OP.report, run.id, performance.now()], BOOKKEEPING_MS);
        if (report !== undefined) return report;
        entry = [OP.proceed, run.id, performance.now()];
      } catch (error) {
        if (this.isolate.isDisposed || (isTimeout(error) && performance.now() > run.deadline - HELD_UP_MS))
          return undefined;
        // A call throws a copy of the first rejection that its microtasks left unhandled.
        const values = error instanceof Error ? [error.message, error.name, ownFrames(error)] : [String(error)];
        entry = [OP.fail, run.id, performance.now(), ...values];
      }
    }
  }

  #take(run: Run, report: Report, time: number): void {
    const { channel } = this.#runner.pool;
    const text = typeof report === "string" ? report : report[0];
    const isDone = text.startsWith(DONE);
    const elapsedMs = time - run.startedAt;
    if (typeof report === "string") channel.send([NOTICE.report, run.id, text, elapsedMs, run.computeMs]);
    else channel.send([NOTICE.report, run.id, text, elapsedMs, run.computeMs, report.slice(1) as Uint8Array[]]);
    if (isDone) {
      this.#remove(run);
      return;
    }
    if (run.isCancelled) {
      this.#stop(run, "cancelled");
      return;
    }

    const wakeAt = time + Number.parseFloat(text) - Date.now();
    if (run.inbox.length > 0) {
      if (wakeAt <= time && run.inbox.at(-1)?.[0] !== OP.wake) run.inbox.push([OP.wake]);
      this.#makeReady(run);
    } else if (wakeAt < run.deadline) this.#arm(run, wakeAt, () => this.deliver(run, [OP.wake]));
    else this.#arm(run, run.deadline, () => this.#stopWaiting(run, "timeout"));
  }

  #arm(run: Run, at: number, action: () => void): void {
    clearTimeout(run.timer);
    run.timer = setTimeout(action, Math.max(0, Math.ceil(at - performance.now())));
  }

  cancel(run: Run): void {
    run.isCancelled = true;
    if (run === this.computing) this.#arm(run, performance.now() + OVERRUN_MS, () => this.#abandon(run, "cancelled"));
    else this.#stopWaiting(run, "cancelled");
  }

  #stopWaiting(run: Run, cause: StopCause): void {
    this.#stop(run, cause);
    if (this.computing) return;
    this.#dropEnded();
    this.#runner.offer(this);
  }

  #stop(run: Run, cause: StopCause): void {
    this.#runner.pool.channel.send([NOTICE.stopped, run.id, cause, performance.now() - run.startedAt, run.computeMs]);
    this.#toDrop.push(run.id);
    this.#remove(run);
  }

  #remove(run: Run): void {
    clearTimeout(run.timer);
    this.runs.delete(run);
    this.#ready.delete(run);
    this.#runner.pool.runs.delete(run.id);
  }

  /** This also takes in the rejections of a slice that was stopped, which would otherwise fail the next task. */
  #dropEnded(): void {
    for (const id of this.#toDrop.splice(0)) {
      try {
        this.isolate.enterNow([OP.drop, id, 0], BOOKKEEPING_MS);
      } catch {}
    }
    if (this.isolate.isDisposed) this.outOfMemory(undefined);
  }

  /** V8 can stop a slice at a time set beforehand, and otherwise only by ending the isolate. */
  #abandon(run: Run, cause: StopCause): void {
    run.computeMs += performance.now() - this.computingSince;
    this.#stop(run, cause);
    this.end();
  }

  outOfMemory(culprit: Run | undefined): void {
    if (this.isGone) return;
    if (this.runs.size > 1) this.#runner.shareLess(this.runs.size);
    if (culprit) this.#stop(culprit, this.runs.size === 1 ? "memory" : "suspect");
    this.end();
  }

  /** The whole process has outgrown what its isolates may hold, by memory that no isolate's limit counts. */
  endForProcessMemory(isAlone: boolean): void {
    if (this.isGone) return;
    if (this.computing) this.#stop(this.computing, isAlone && this.runs.size === 1 ? "memory" : "suspect");
    this.end();
  }

  end(): void {
    if (this.isGone) return;
    this.isGone = true;
    for (const run of this.runs) this.#stop(run, "lost");
    this.#runner.remove(this);
    this.isolate.dispose();
  }

  onCatastrophe(): void {
    this.#runner.pool.spoil();
    this.outOfMemory(this.computing);
  }

  takeRecords(run: number, records: string): void {
    const { channel, setUp } = this.#runner.pool;
    channel.send([NOTICE.records, run, records]);
    if (setUp.writeThrough) channel.flush();
  }

  callHost(id: number, name: Parameters<IsolateOwner["callHost"]>[1], args: unknown[]): unknown {
    const { pool, bundles } = this.#runner;
    const caller = {
      modules: pool.setUp.code.modules,
      stack: (frames: string) => formatFrames(bundles, JSON.parse(frames)),
      decoders() {
        const run = pool.runs.get(id) as Run;
        run.decoders ??= new Map();
        return run.decoders;
      },
    };
    return callHostFunction(caller, name, args);
  }
}

/** isolated-vm adds this process's frames to the stack of an error that leaves an isolate. */
const ownFrames = ({ stack = "" }: Error): string => stack.split("\n    at (<isolated-vm boundary>)")[0] as string;
