import { DatabaseAgent, EventAgent, type StoredEvent } from "logicrail/sdk";

const LARGE_CENTS = 100_000;

export async function main({ targetDigitalIdentity: id }: StoredEvent) {
  const store = await DatabaseAgent.acquire("store");
  const { rows } = await store.query(
    "UPDATE orders SET team = CASE WHEN cents >= $2 THEN 'key accounts' ELSE 'retail' END WHERE id = $1 RETURNING team",
    [id, LARGE_CENTS],
  );
  const team = String(rows[0]?.team);
  await EventAgent.emit([{ labelName: "OrderAssigned", sourceDID: id, targetDID: team }]);
  return { id, team };
}
