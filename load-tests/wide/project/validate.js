import _ from "lodash";
import * as z from "zod";

const order = z.object({ lines: z.array(z.object({ sku: z.string(), quantity: z.int().min(1), cents: z.int() })) });

export function checkedTotalOf(given) {
  const bySku = _.groupBy(order.parse(given).lines, "sku");
  return _.sumBy(Object.values(bySku).flat(), (line) => line.quantity * line.cents);
}
