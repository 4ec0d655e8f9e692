/**
 * A Map for values that come and go by the thousand each second. V8 leaves a long-lived Map's outgrown tables in the old
 * generation, where they keep whatever they held alive until the next full collection. Here they hold only emptied boxes.
 */
export class PassingMap<Key, Value> {
  readonly #boxes = new Map<Key, { value: Value | undefined }>();

  get size(): number {
    return this.#boxes.size;
  }

  has(key: Key): boolean {
    return this.#boxes.has(key);
  }

  get(key: Key): Value | undefined {
    return this.#boxes.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    this.#boxes.set(key, { value });
  }

  delete(key: Key): void {
    const box = this.#boxes.get(key);
    if (box) box.value = undefined;
    this.#boxes.delete(key);
  }

  keys(): Key[] {
    return [...this.#boxes.keys()];
  }

  values(): Value[] {
    return Array.from(this.#boxes.values(), ({ value }) => value as Value);
  }
}
