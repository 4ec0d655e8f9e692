import type { ConfiguredAgent } from "../host-half.ts";

export const connect: ConfiguredAgent<"database">["connect"] = () => {
  throw new Error("this build has no database agent");
};
