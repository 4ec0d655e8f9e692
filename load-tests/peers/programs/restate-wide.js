import { createServer } from "node:http2";
import { createEndpointHandler, service } from "@restatedev/restate-sdk";
import { main as lean } from "../../wide/project/lean.js";
import { checkedTotalOf } from "../../wide/project/validate.js";
import { addFee, totalOf } from "../../wide/project/work.js";

const chain = (length) => async (_context, order) => {
  let cents = totalOf(order);
  for (let step = 1; step < length; step++) cents = addFee(cents);
  return { cents };
};

const handlers = {
  chain1: chain(1),
  chain5: chain(5),
  chain20: chain(20),
  packages: async (_context, order) => ({ cents: checkedTotalOf(order) }),
  lean: async (_context, order) => lean(order),
  ...Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`each${index + 1}`, chain(1)])),
};

createServer(createEndpointHandler({ services: [service({ name: "wide", handlers })] })).listen(
  Number(process.argv[2]),
  "127.0.0.1",
);
