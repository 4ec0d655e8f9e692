/** One write stays short, since Redis serves nobody else meanwhile. */
const WRITE_COUNT = 1_024;
const WRITE_BYTES = 8 * 1024 * 1024;

/**
 * Whatever is added in one turn of the event loop, or while the last write is under way, goes to `write` together and
 * waits for one fsync. There is no timer, so a lone item leaves at once. `write` must not reject.
 */
export function createGroupCommit<Item>(
  weigh: (item: Item) => number,
  write: (group: Item[]) => Promise<unknown>,
): (item: Item) => void {
  const waiting: Item[] = [];
  let isWriting = false;

  async function flush(): Promise<void> {
    let bytes = 0;
    const full = waiting.findIndex((item, index) => {
      bytes += weigh(item);
      return index >= WRITE_COUNT || (index > 0 && bytes > WRITE_BYTES);
    });
    await write(waiting.splice(0, full === -1 ? waiting.length : full));
    isWriting = waiting.length > 0;
    if (isWriting) setImmediate(flush);
  }

  return (item) => {
    waiting.push(item);
    if (!isWriting) setImmediate(flush);
    isWriting = true;
  };
}
