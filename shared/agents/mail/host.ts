import type { ConfiguredAgent } from "../host-half.ts";

export const connect: ConfiguredAgent<"mail">["connect"] = () => {
  throw new Error("this build has no mail agent");
};
