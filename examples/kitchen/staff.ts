import { EventAgent } from "logicrail/sdk";

export async function main({ name, dishes }: { name?: string; dishes?: string[] }) {
  if (!name || !Array.isArray(dishes)) throw new Error('Expected { "name": NAME, "dishes": [DISH, …] }');
  await EventAgent.emit(
    dishes.map((dish) => ({ labelName: "Prepares", sourceDID: `cook:${name}`, targetDID: `dish:${dish}` })),
  );
  return { name, dishes };
}
