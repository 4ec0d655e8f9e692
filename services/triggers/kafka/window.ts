import Denque from "denque";
import type { PartitionReader } from "../../../shared/kafka/consumer.ts";
import { type IncomingMessage, sizeOf } from "../../../shared/kafka/message.ts";

/** What the partitions that one replica holds of one trigger share. */
const BOUNDS = { running: 4_096, held: 32_768, heldBytes: 64 * 2 ** 20, uncommitted: 250_000 };

export interface Work {
  /** Names a message for good. */
  nameOf(message: IncomingMessage): string;
  /**
   * Resolves once nothing more is owed for the message. It calls `ended` when the next one of the same order may
   * start. If it rejects, no offset from this message on is committed.
   */
  handle(message: IncomingMessage, name: string, ended: () => void): Promise<void>;
  onProgress(): void;
  onFailure(error: unknown): void;
}

interface Slot {
  offset: number;
  name: string;
  /** Undefined once it is done. */
  message: IncomingMessage | undefined;
  /** Messages of the same order run one after another. */
  order: string | undefined;
  follower: Slot | undefined;
}

const ORDER_OF = {
  key: ({ key }: IncomingMessage) => key?.toString("latin1"),
  partition: () => "",
  none: () => undefined,
};

/**
 * One partition's messages from their fetch until their offset is committed. They end in any order, so a slow or
 * failing one holds up only its own key, but the offset moves only past those that are all done. Whoever takes the
 * partition over is therefore given every unfinished message again, and waits for it as this replica would have.
 */
export class Window implements PartitionReader {
  readonly start: number;
  readonly #work: Work;
  readonly #orderOf: (message: IncomingMessage) => string | undefined;
  readonly #share: number;
  /** From the first message that is not done. */
  readonly #slots = new Denque<Slot>();
  readonly #ready = new Denque<Slot>();
  readonly #lastOfOrder = new Map<string, Slot>();
  /** Names of the messages before those. */
  #passed: string[] = [];
  #next: number;
  #running = 0;
  #held = 0;
  #heldBytes = 0;
  #onRoom: (() => void) | undefined;

  constructor(options: { start: number; ordering: keyof typeof ORDER_OF; partitions: number; work: Work }) {
    this.start = options.start;
    this.#next = options.start;
    this.#work = options.work;
    this.#orderOf = ORDER_OF[options.ordering];
    this.#share = 1 / options.partitions;
  }

  /** The offset that may be committed. */
  get offset(): number {
    return this.#slots.peekFront()?.offset ?? this.#next;
  }

  /** How many messages before `offset` are not yet known to be committed. */
  get passed(): number {
    return this.#passed.length;
  }

  /** Gives the names of the first `count` of them, which now are. */
  committed(count: number): string[] {
    const names = this.#passed.splice(0, count);
    this.#offerRoom();
    return names;
  }

  take(messages: IncomingMessage[], next: number): Promise<void> | undefined {
    for (const message of messages) {
      const order = this.#orderOf(message);
      const slot: Slot = {
        offset: Number(message.offset),
        name: this.#work.nameOf(message),
        message,
        order,
        follower: undefined,
      };
      const leader = order === undefined ? undefined : this.#lastOfOrder.get(order);
      if (leader) leader.follower = slot;
      else this.#ready.push(slot);
      if (order !== undefined) this.#lastOfOrder.set(order, slot);
      this.#slots.push(slot);
      this.#held++;
      this.#heldBytes += sizeOf(message);
    }
    this.#next = next;
    this.#startReady();
    if (this.#hasRoom()) return undefined;
    return new Promise((resolve) => {
      this.#onRoom = resolve;
    });
  }

  #hasRoom(): boolean {
    return (
      this.#held < BOUNDS.held * this.#share &&
      this.#heldBytes < BOUNDS.heldBytes * this.#share &&
      this.#slots.length + this.#passed.length < BOUNDS.uncommitted * this.#share
    );
  }

  #offerRoom(): void {
    if (this.#onRoom && this.#hasRoom()) this.#onRoom();
  }

  #startReady(): void {
    while (this.#running < BOUNDS.running * this.#share && !this.#ready.isEmpty()) {
      const slot = this.#ready.shift() as Slot;
      this.#running++;
      this.#work
        .handle(slot.message as IncomingMessage, slot.name, () => this.#end(slot))
        .then(() => this.#finish(slot), this.#work.onFailure);
    }
  }

  #end({ order, follower }: Slot): void {
    this.#running--;
    // A follower has waited already, and the offset cannot pass it.
    if (follower) this.#ready.unshift(follower);
    else if (order !== undefined) this.#lastOfOrder.delete(order);
    // A full window is refilled an eighth at a time, so that its messages go on travelling in large jobs.
    if (follower || this.#running <= BOUNDS.running * this.#share * (7 / 8)) this.#startReady();
  }

  #finish(slot: Slot): void {
    this.#held--;
    this.#heldBytes -= sizeOf(slot.message as IncomingMessage);
    slot.message = undefined;
    for (let first = this.#slots.peekFront(); first && !first.message; first = this.#slots.peekFront()) {
      this.#passed.push(first.name);
      this.#slots.shift();
    }
    if (this.#passed.length > 0) this.#work.onProgress();
    this.#offerRoom();
  }
}
