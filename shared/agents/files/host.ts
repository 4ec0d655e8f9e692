import type { ConfiguredAgent } from "../host-half.ts";

export const connect: ConfiguredAgent<"files">["connect"] = () => {
  throw new Error("this build has no files agent");
};
