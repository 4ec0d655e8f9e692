import { type GenericContext, SessionStorageAgent } from "logicrail/sdk";

export interface Order {
  id: string;
  customer: string;
  cents: number;
}

/** No retry can mend the message, so it goes to the dead-letter topic at once. */
const invalid = (reason: string): Error => Object.assign(new Error(`Not an order: ${reason}`), { retryable: false });

function parse(bytes?: Uint8Array): Partial<Order> {
  try {
    return JSON.parse(new TextDecoder().decode(bytes)) ?? {};
  } catch {
    throw invalid("the message is not JSON");
  }
}

export async function run(ctx: GenericContext) {
  const { id, customer, cents } = parse(ctx.payload.messageQueue?.data);
  if (typeof id !== "string" || !id) throw invalid("it needs an id");
  if (typeof customer !== "string" || !customer) throw invalid("it needs a customer");
  if (!Number.isSafeInteger(cents) || Number(cents) <= 0) throw invalid("cents must be a whole number above 0");
  await SessionStorageAgent.putJson("order", { id, customer, cents });
}
