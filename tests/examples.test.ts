import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "./support/cli.ts";
import { startProduct } from "./support/product.ts";

let product;
beforeAll(async () => {
  product = await startProduct({ projects: ["hello", "insurance"].map((name) => join(ROOT, "examples", name)) });
});

test("hello greets the name it is given, or the world", async () => {
  const greet = async (options) => (await product.gateway("/helloworld/greeting", options)).body;
  expect(await greet({ json: { name: "Ada" } })).toMatchObject({ _status: 200, data: { message: "Hello, Ada!" } });
  expect((await greet({ method: "POST" })).data).toEqual({ message: "Hello, World!" });
  expect(await greet({ body: "{" })).toMatchObject({ _status: 400, data: { error: expect.stringMatching(/JSON/) } });
});

test("insurance turns each request into an event from its applicant, and a bad list into none", async () => {
  const apply = (json) => product.gateway("/insurance/applications", { json });
  const request = { requestID: "R-1", policyCode: "HOME", applicantID: "A-7" };
  expect((await apply([request, { requestID: "R-2" }])).body.data.message).toBe("Request 2 has no policyCode");
  expect((await apply([request, { ...request, requestID: "R-3" }])).body.data.result).toEqual({ recorded: 2 });

  const { items } = (await product.api("/events?project=insurance&label=EventPolicyRequest")).body;
  expect(items.map((each) => [each.sourceDigitalIdentity, each.targetDigitalIdentity, each.meta]).sort()).toEqual([
    ["A-7", "R-1", "HOME"],
    ["A-7", "R-3", "HOME"],
  ]);
});

test("an async greeting can be polled, and its result, log and event are there after a restart", async () => {
  const accepted = await product.gateway("/helloworld/greeting-async", { json: { name: "Grace" } });
  expect(accepted.status).toBe(202);
  const poll = async () => (await product.gateway(`${accepted.headers.get("location")}?wait=30s`)).body;
  const reply = await poll();
  expect(reply.data).toEqual({ message: "Hello, Grace!" });

  await product.restart();
  expect(await poll()).toEqual(reply);
  const id = reply._metadata.executionId;
  const [task] = (await product.api(`/executions/${id}`)).body.tasks;
  expect(task.attempts[0].logics[0].logs).toMatchObject([{ level: "info", message: "Greeting Grace" }]);
  expect((await product.api(`/events?execution=${id}&label=EventGreeting`)).body.items).toMatchObject([
    { sourceDigitalIdentity: "HelloWorld", targetDigitalIdentity: "Grace" },
  ]);
});
