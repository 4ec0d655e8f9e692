// `logicrail/client` runs in users' own programs, so it is plain JavaScript and needs only `fetch`.

/** @import { ClientOptions, Client, Outcome, SubmitOptions } from "./types.d.ts" */

const RETRIES = 8;

export class LogicrailError extends Error {
  /** @param {string} message @param {number} httpStatus @param {Outcome<unknown>} [outcome] */
  constructor(message, httpStatus, outcome) {
    super(message);
    this.name = "LogicrailError";
    this.httpStatus = httpStatus;
    this.outcome = outcome;
  }
}

/** @param {number} ms @param {AbortSignal} [signal] */
function pause(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
    function end() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve(undefined);
    }
  });
}

/** @param {string} _key @param {unknown} value @param {{ source?: string }} [context] */
const keepDigits = (_key, value, { source = "" } = {}) =>
  /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value;

/** @param {Response} response */
async function bodyOf(response) {
  const type = response.headers.get("content-type") ?? "";
  if (/[/+]json\b/.test(type)) return JSON.parse((await response.text()) || "null", keepDigits);
  return type.startsWith("text/") ? response.text() : new Uint8Array(await response.arrayBuffer());
}

/** @param {ClientOptions} options @returns {Client} */
export function createClient({ url, key }) {
  /**
   * Gives a reply that names an execution. A request is repeated only if that cannot run it twice.
   * @param {string} path @param {RequestInit} init @param {boolean} isRepeatable
   */
  async function send(path, init, isRepeatable) {
    const headers = new Headers(init.headers);
    if (key) headers.set("authorization", `Bearer ${key}`);
    for (let failures = 0; ; failures++) {
      const mayRetry = failures < RETRIES;
      const reply = await fetch(`${url.replace(/\/$/, "")}/${path.replace(/^\//, "")}`, {
        ...init,
        headers,
        redirect: "manual",
      })
        .then(async (response) => ({ response, body: await bodyOf(response) }))
        .catch((error) => {
          if (!isRepeatable || !mayRetry || init.signal?.aborted) throw error;
        });
      if (reply) {
        const { status: httpStatus, headers } = reply.response;
        const [executionId, status] = [headers.get("x-execution-id"), headers.get("x-execution-status")];
        if (executionId && (status || !isRepeatable)) return { executionId, status, httpStatus, body: reply.body };
        const isPassing =
          httpStatus === 429 || httpStatus === 503 || (isRepeatable && (httpStatus === 502 || httpStatus === 504));
        if (!isPassing || !mayRetry)
          throw new LogicrailError(reply.body?.detail ?? `The gateway answered ${httpStatus}`, httpStatus);
      }
      const asked = Number(reply?.response.headers.get("retry-after")) * 1000;
      await pause((asked || 100 * 2 ** failures) * (1 + Math.random() / 2), init.signal ?? undefined);
    }
  }

  /** @param {string} path @param {unknown} body @param {SubmitOptions} options */
  function start(path, body, { method = "POST", headers: given, idempotencyKey, signal }) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const headers = new Headers(given);
    if (!isRaw && !headers.has("content-type")) headers.set("content-type", "application/json");
    if (idempotencyKey) headers.set("idempotency-key", idempotencyKey);
    const sent = /** @type {RequestInit["body"]} */ (isRaw ? body : JSON.stringify(body));
    return send(path, { method, headers, body: sent, signal }, !!idempotencyKey);
  }

  /** @param {string} id @param {string} wait @param {AbortSignal} [signal] */
  const poll = (id, wait, signal) => send(`_executions/${encodeURIComponent(id)}?wait=${wait}`, { signal }, true);

  /** @param {Awaited<ReturnType<typeof send>>} first @param {AbortSignal} [signal] */
  async function finish(first, signal) {
    let reply = first;
    while (!reply.status || reply.status === "queued" || reply.status === "running")
      reply = await poll(reply.executionId, "25s", signal);
    const { executionId, httpStatus, body } = reply;
    const status = /** @type {Outcome<unknown>["status"]} */ (reply.status);
    const envelope = body?._metadata?.executionId === executionId ? body : { data: body, _metadata: {} };
    const outcome = { executionId, status, httpStatus, data: envelope.data, errors: envelope._metadata.errors ?? [] };
    if (status === "success") return outcome;
    const cause = outcome.errors[0]?.message;
    throw new LogicrailError(
      `Execution ${executionId} ended as ${status}${cause ? `: ${cause}` : ""}`,
      httpStatus,
      outcome,
    );
  }

  return {
    run: async (path, body, options = {}) => finish(await start(path, body, options), options.signal),
    async submit(path, body, options = {}) {
      const { executionId, status } = await start(path, body, options);
      // With an id and no status, the gateway itself did not learn whether the execution was accepted.
      if (!status) await poll(executionId, "0s", options.signal);
      return executionId;
    },
    wait: async (executionId, { signal } = {}) => finish(await poll(executionId, "25s", signal), signal),
  };
}
