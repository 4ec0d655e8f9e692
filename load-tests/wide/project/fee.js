import { addFee } from "./work.js";

export async function run() {
  await SessionStorageAgent.putJson("cents", addFee(await SessionStorageAgent.get("cents")));
}
