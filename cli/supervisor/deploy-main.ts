// The program that deploys the folders given to `up`: `deploy-main.ts DIR…`. It is sent the server once that is ready.
import { once } from "node:events";
import { Problem } from "../../shared/model/problem.ts";
import { createApi } from "../api.ts";
import { deployFolder } from "../deploy.ts";
import { describeDeployment } from "../describe-deployment.ts";
import type { LocalServer } from "../local.ts";
import { remark } from "../output.ts";

const [{ gatewayUrl, controlUrl, token }] = (await once(process, "message")) as [LocalServer];
const api = createApi({ url: controlUrl, token });
let code = 0;
for (const dir of process.argv.slice(2)) {
  try {
    console.error(describeDeployment(await deployFolder({ api, dir }), gatewayUrl));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    remark(`${dir} was not deployed:\n${error.message}`);
    // What the server misses, such as a secret, can be supplied only while it runs.
    if (!error.extra.refusedByServer) code = 1;
  }
}
process.exit(code);
