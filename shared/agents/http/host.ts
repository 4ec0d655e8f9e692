import { z } from "zod";
import { agentNode } from "../../lineage/nodes.ts";
import { asMessages, contentOf } from "../bytes.ts";
import { failure } from "../error.ts";
import { type ConfiguredAgent, method } from "../host-half.ts";
import { createHttpClient } from "./client.ts";
import { decodedBody, discard, type HttpRequest, type HttpResponse } from "./exchange.ts";
import { urlUnder } from "./url-scope.ts";

/** These belong to the connection, or would take the agent's credentials to another site on the same server. */
const NOT_LOGICS_TO_SET =
  /^(?:host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|proxy-.*)$/;

const fetchArgs = z.object({
  url: z.string(),
  method: z.string().regex(/^(?!(?:connect|trace|track)$)[\w-]+$/i, "expected a method such as GET or POST"),
  headers: z.array(z.tuple([z.string(), z.string()])),
  redirect: z.enum(["follow", "manual", "error"]),
});

function headerList({ headers }: HttpResponse): [string, string][] {
  const list: [string, string][] = [];
  for (const [name, value = []] of Object.entries(headers)) {
    if (typeof value === "string") list.push([name, value]);
    else for (const each of value) list.push([name, each]);
  }
  return list;
}

export const connect: ConfiguredAgent<"http">["connect"] = (agent, context) => {
  const client = createHttpClient(agent, context);
  const node = agentNode(agent.project, agent.stated);

  const fetch = method(fetchArgs, async (args, call) => {
    const verb = args.method.toUpperCase();
    const url = urlUnder(client.base, args.url);
    const path = args.url.replace(/[?#].*/s, "");
    call.target = `${verb} ${path}`;
    if (!url) throw failure("OUTSIDE_AGENT", `${JSON.stringify(path)} is not under the agent's URL`);

    const request: HttpRequest = { url, method: verb, headers: {}, body: contentOf(call) };
    for (const [name, value] of args.headers) {
      if (!NOT_LOGICS_TO_SET.test(name.toLowerCase())) request.headers[name.toLowerCase()] = value;
    }
    if (call.span && !request.headers.traceparent) Object.assign(request.headers, call.span.headers);
    const response = await client.send(request, args.redirect, call.signal);
    const { status, statusText } = response;
    call.target += ` → ${status}`;
    if (status < 400) call.link(verb === "GET" || verb === "HEAD" ? "read" : "write", node);

    const redactor = agent.redactor("echoes");
    const body = decodedBody(response);
    const isWhole = body instanceof Uint8Array;
    const headers = headerList(response);
    const json = redactor.json({
      status,
      statusText,
      headers,
      url: request.url.href,
      redirected: request.url !== url,
      isWhole,
    });
    return isWhole ? { json, bytes: redactor.bytes(body) } : { json, rest: asMessages(redactor.stream(body)) };
  });

  return {
    methods: { fetch },
    async test(signal) {
      const url = urlUnder(client.base, "") as URL;
      const response = await client.send({ url, method: "GET", headers: {} }, "manual", signal);
      discard(response);
      const answer = `GET of the agent's URL gave ${response.status} ${response.statusText}`.trim();
      if ([401, 403, 407].includes(response.status))
        throw failure(String(response.status), `${answer}; check the credentials`);
      if (response.status >= 500) throw failure(String(response.status), answer);
      return answer;
    },
    close: client.close,
  };
};
