import { EventAgent } from "logicrail/sdk";

async function cooksOf(dish: string): Promise<string[]> {
  const { aggregation } = await EventAgent.search({
    queries: [
      { field: "label_name", type: "term", value: "Prepares" },
      { field: "target_digital_identity", type: "term", value: `dish:${dish}` },
    ],
    size: 0,
    aggregation: { queries: [{ field: "source_digital_identity", type: "terms" }], size: 100 },
  });
  return (aggregation?.buckets ?? []).map(({ key }) => String(key.source_digital_identity).slice("cook:".length));
}

export async function main({ order, dishes }: { order?: string | number; dishes?: string[] }) {
  if (order === undefined || !Array.isArray(dishes)) throw new Error('Expected { "order": ID, "dishes": [DISH, …] }');
  await EventAgent.emit(
    dishes.map((dish) => ({ labelName: "Orders", sourceDID: `order:${order}`, targetDID: `dish:${dish}` })),
  );
  return { order, dishes: await Promise.all(dishes.map(async (dish) => ({ dish, cooks: await cooksOf(dish) }))) };
}
