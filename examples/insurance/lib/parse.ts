import { type GenericContext, SessionStorageAgent } from "logicrail/sdk";

/** Puts the request's JSON body under the session key `parsed`. */
export async function run(ctx: GenericContext) {
  const payload = await ctx.payload();
  if (!("http" in payload)) throw new Error("This logic reads only HTTP requests");
  await SessionStorageAgent.putJson("parsed", JSON.parse(new TextDecoder().decode(payload.http.request.data)));
}
