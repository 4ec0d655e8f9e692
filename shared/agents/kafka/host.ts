import type { ConfiguredAgent } from "../host-half.ts";

export const connect: ConfiguredAgent<"kafka">["connect"] = () => {
  throw new Error("this build has no kafka agent");
};
