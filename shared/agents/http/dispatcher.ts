import { Agent, buildConnector, type Dispatcher, EnvHttpProxyAgent } from "undici";
import type { AgentContext } from "../host-half.ts";
import { CONNECT_TIMEOUT_MS } from "../reach/guarded-socket.ts";
import type { TlsOptions } from "../tls.ts";

const MAX_CONNECTIONS = 4096;
const RECHECK_MS = 10_000;

const portOf = ({ port, protocol }: { port: string; protocol: string }): number =>
  Number(port) || (protocol === "https:" ? 443 : 80);

/** A proxy looks the name up by itself, so the best that can be done is to apply the rule to what it means here. */
function checkingFirst({ reach }: AgentContext): Dispatcher.DispatcherComposeInterceptor {
  const checks = new Map<string, Promise<unknown>>();
  return (dispatch) => (options, handler) => {
    const url = new URL(String(options.origin));
    let check = checks.get(url.origin);
    if (!check) {
      check = reach.resolve(url.hostname, portOf(url)).catch((error) => {
        if (error.syscall !== "getaddrinfo") throw error;
      });
      checks.set(url.origin, check);
      setTimeout(() => checks.delete(url.origin), RECHECK_MS).unref();
    }
    check.then(() => dispatch(options, handler)).catch((error) => handler.onResponseError?.(undefined as never, error));
    return true;
  };
}

/** Keeps connections alive, under the address rule and the operator's proxy. A task's deadline is its only timeout. */
export function createDispatcher({ secureContext, rejectUnauthorized }: TlsOptions, context: AgentContext): Dispatcher {
  const { httpProxy = "", httpsProxy = "", noProxy = "" } = context.settings;
  const requestTls = { secureContext, rejectUnauthorized, allowH2: false, timeout: CONNECT_TIMEOUT_MS };
  const secure = buildConnector(requestTls);
  const connect: buildConnector.connector = (target, done) => {
    const socket = context.reach.connect(target.hostname, portOf(target));
    const fail = (error: Error): void => done(error, null);
    socket.once("error", fail).once("connect", () => {
      socket.off("error", fail);
      if (target.protocol === "https:") secure({ ...target, httpSocket: socket }, done);
      else done(null, socket);
    });
  };
  const options = { connect, connections: MAX_CONNECTIONS, allowH2: false, headersTimeout: 0, bodyTimeout: 0 };
  if (!httpProxy && !httpsProxy) return new Agent(options);
  return new EnvHttpProxyAgent({ ...options, httpProxy, httpsProxy, noProxy, requestTls }).compose(
    checkingFirst(context),
  );
}
