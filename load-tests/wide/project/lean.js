// validate.js, with only the parts of each package that it uses.
import groupBy from "lodash/groupBy.js";
import sumBy from "lodash/sumBy.js";
import * as z from "zod/mini";

const line = z.object({ sku: z.string(), quantity: z.int().check(z.minimum(1)), cents: z.int() });
const order = z.object({ lines: z.array(line) });

export function main(given) {
  const bySku = groupBy(order.parse(given).lines, "sku");
  return { cents: sumBy(Object.values(bySku).flat(), (each) => each.quantity * each.cents) };
}
