import type { Line } from "../../shared/queue/lines.ts";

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
  computing: number;
  held: number;
  lent: number;
}

/**
 * Decides when a worker takes another batch. It takes little more than it can compute at once, so that a backlog stays
 * in Redis for any worker, and many executions that only wait. No line gets more than three quarters of the slots that
 * the others leave, so one that hangs cannot shut the rest out.
 */
export interface Slots {
  reserve(line: Line): boolean;
  /** Turns a reservation into a seat for each execution, given their payloads' sizes. */
  seat(line: Line, sizes: number[]): Seat[];
  held(): number;
}

export function createSlots(options: { slots: number; maxBytes: number; cores: number; onRoom(): void }): Slots {
  const { slots, maxBytes, cores, onRoom } = options;
  const usages = new Map<Line, Usage & { bytes: number }>();
  const total = { held: 0, fetching: 0, bytes: 0 };

  function usageOf(line: Line): Usage & { bytes: number } {
    let usage = usages.get(line);
    if (!usage) {
      usage = { computing: 0, held: 0, lent: 0, bytes: 0 };
      usages.set(line, usage);
    }
    return usage;
  }

  function hold(usage: Usage, change: number): void {
    usage.held += change;
    total.held += change;
    if (change < 0) onRoom();
  }

  function createSeat(usage: Usage & { bytes: number }, size: number, onRest: () => void): Seat {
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
      if (!hasRoom || hasParents || usage.computing >= cores + (line.lane === "sync" ? 6 : 2)) return false;
      usage.computing++;
      total.fetching++;
      return true;
    },
    seat(line, sizes) {
      const usage = usageOf(line);
      let computing = sizes.length + 1;
      const onRest = (): void => {
        if (--computing > 0) return;
        usage.computing--;
        onRoom();
      };
      const seats = sizes.map((size) => createSeat(usage, size, onRest));
      total.fetching--;
      onRest();
      return seats;
    },
  };
}
