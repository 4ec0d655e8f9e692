import type { Line } from "../../shared/queue/lines.ts";

/** Sync calls are arriving if the last came within this time. */
const SYNC_MEMORY_MS = 200;
/** While they come this close together, a background batch is followed by a pause of twice its time, up to a limit. */
const SYNC_BUSY_MS = 5;
const LONGEST_PAUSE_MS = 50;
const MAX_FETCHING = 32;
/** The work that a worker takes ahead from one line. The only worker gains nothing by leaving sync calls in Redis. */
const AHEAD_MS = { background: 32, sync: 32, syncAlone: 200 };

/** One execution's place in the worker. */
export interface Seat {
  /** It has begun to wait for something, so the worker can take on more to compute. */
  rest(): void;
  /** A parent gives up its slot while it waits for children. Returns the way back. */
  lend(): () => void;
  leave(): void;
}

interface Usage {
  /** Batches that are being fetched, or have an execution that has neither ended nor begun to wait. */
  batches: number;
  fetching: number;
  /** Those executions, and how many the last batch had. */
  computing: number;
  batchSize: number;
  held: number;
  lent: number;
  bytes: number;
}

/**
 * Decides when a worker takes another batch. It takes little more than it can compute at once, so that a backlog stays
 * in Redis for any worker, and many executions that only wait. No trigger gets more than three quarters of the slots that
 * the others leave, so one that hangs cannot shut the rest out.
 */
export interface Slots {
  reserve(line: Line): boolean;
  /** Turns a reservation into a seat for each execution, given their payloads' sizes. */
  seat(line: Line, sizes: number[]): Seat[];
  held(): number;
}

export function createSlots(options: {
  slots: number;
  maxBytes: number;
  cores: number;
  isAlone(): boolean;
  onRoom(): void;
}): Slots {
  const { slots, maxBytes, cores, isAlone, onRoom } = options;
  /** By name, which a trigger's lines have in common across shards. */
  const usages = new Map<string, Usage>();
  const total = { held: 0, fetching: 0, bytes: 0 };
  let syncAt = Number.NEGATIVE_INFINITY;

  function usageOf(line: Line): Usage {
    let usage = usages.get(line.name);
    if (!usage) {
      usage = { batches: 0, fetching: 0, computing: 0, batchSize: 1, held: 0, lent: 0, bytes: 0 };
      usages.set(line.name, usage);
    }
    return usage;
  }

  /** Small batches count by their work. Background work makes way for sync calls, with which it shares an event loop. */
  function canCompute({ lane, paceMs }: Line, { batches, fetching, computing, batchSize }: Usage): boolean {
    if (lane === "background" && performance.now() - syncAt < SYNC_MEMORY_MS) return batches < cores / 2;
    if (batches < cores + (lane === "sync" ? 6 : 2)) return true;
    if (paceMs === undefined || fetching >= MAX_FETCHING) return false;
    return (computing + fetching * batchSize) * paceMs < AHEAD_MS[lane === "sync" && isAlone() ? "syncAlone" : lane];
  }

  function hold(usage: Usage, change: number): void {
    usage.held += change;
    total.held += change;
    if (change < 0) onRoom();
  }

  function endBatch(usage: Usage): void {
    usage.batches--;
    onRoom();
  }

  function createSeat(usage: Usage, size: number, onRest: () => void): Seat {
    let computing = true;
    let loans = 0;
    let left = false;
    const rest = (): void => {
      if (computing) onRest();
      computing = false;
    };
    const changeLoans = (change: number): void => {
      const wasLent = Math.sign(loans);
      loans += change;
      usage.lent += Math.sign(loans) - wasLent;
      hold(usage, wasLent - Math.sign(loans));
    };
    usage.bytes += size;
    total.bytes += size;
    hold(usage, 1);
    return {
      rest,
      lend() {
        changeLoans(1);
        return () => void (left || changeLoans(-1));
      },
      leave() {
        if (left) return;
        left = true;
        if (loans > 0) changeLoans(-loans);
        usage.bytes -= size;
        total.bytes -= size;
        rest();
        hold(usage, -1);
      },
    };
  }

  return {
    held: () => total.held,
    reserve(line) {
      const usage = usageOf(line);
      const free = slots - total.held - total.fetching;
      // Children may stand behind their own parents in a line of invokes, so there nothing limits waiting parents.
      const hasParents = line.trigger.type !== "Invoke" && usage.lent >= Math.max(slots, 1024);
      const hasRoom = free > 0 && usage.held < 3 * free && usage.bytes <= 3 * Math.max(maxBytes - total.bytes, 0);
      if (!hasRoom || hasParents || !canCompute(line, usage)) return false;
      if (line.lane === "sync") syncAt = performance.now();
      usage.batches++;
      usage.fetching++;
      total.fetching++;
      return true;
    },
    seat(line, sizes) {
      const usage = usageOf(line);
      let computing = sizes.length + 1;
      usage.computing += computing;
      usage.batchSize = sizes.length || usage.batchSize;
      const startedAt = performance.now();
      const onRest = (): void => {
        usage.computing--;
        if (--computing > 0) return;
        const time = performance.now();
        if (line.lane === "sync" || time - syncAt > SYNC_BUSY_MS) endBatch(usage);
        else setTimeout(endBatch, Math.min(2 * (time - startedAt), LONGEST_PAUSE_MS), usage);
      };
      const seats = sizes.map((size) => createSeat(usage, size, onRest));
      usage.fetching--;
      total.fetching--;
      onRest();
      return seats;
    },
  };
}
