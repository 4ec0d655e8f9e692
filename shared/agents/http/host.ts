import type { ConfiguredAgent } from "../host-half.ts";

export const connect: ConfiguredAgent<"http">["connect"] = () => {
  throw new Error("this build has no http agent");
};
