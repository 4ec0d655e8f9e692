import type { PackedIdentity } from "../../../shared/journal/packed.ts";
import type { Plan } from "../../../shared/model/execution.ts";

/** `text` is what a row stores. */
export type KnownPlan = Plan & { text: string };
export interface KnownIdentity {
  name: string;
  text: string;
  /** For a data process: the `emitter` column's text, with each of its logic. */
  emitters: Map<KnownIdentity, string>;
}

/** The plans and identities of a batch, each worked out once however many entries repeat it. */
export class Glossary {
  readonly #plans = new Map<string, KnownPlan>();
  readonly #identities = new Map<string, KnownIdentity>();

  plan(text: string): KnownPlan {
    if (!this.#plans.has(text)) this.#plans.set(text, { ...JSON.parse(text), text });
    return this.#plans.get(text) as KnownPlan;
  }

  identity(identity: PackedIdentity): KnownIdentity {
    const text = JSON.stringify(identity);
    if (!this.#identities.has(text)) this.#identities.set(text, { name: identity[1], text, emitters: new Map() });
    return this.#identities.get(text) as KnownIdentity;
  }

  emitter({ text, emitters }: KnownIdentity, logic: KnownIdentity): string {
    if (!emitters.has(logic)) emitters.set(logic, `${text.slice(0, -1)},${logic.text.slice(1)}`);
    return emitters.get(logic) as string;
  }
}
