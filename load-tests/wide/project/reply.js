export async function run() {
  ResultAgent.finalize({ cents: await SessionStorageAgent.get("cents") });
}
