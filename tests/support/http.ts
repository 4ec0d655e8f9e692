export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  /** The parsed body, if it is JSON. */
  // biome-ignore lint/suspicious/noExplicitAny: a test asserts the shape that it expects
  body: any;
}

export interface Call extends Omit<RequestInit, "headers"> {
  headers?: Record<string, string>;
  /** Sent as JSON. With this or `body`, the method is POST unless another is named. */
  json?: unknown;
}

export async function call(url: string, { json, headers, ...rest }: Call = {}): Promise<Reply> {
  const body = json === undefined ? rest.body : JSON.stringify(json);
  const response = await fetch(url, {
    method: body === undefined ? "GET" : "POST",
    ...rest,
    body,
    headers: { ...(json !== undefined && { "content-type": "application/json" }), ...headers },
  });
  const text = await response.text();
  const isJson = text && /[/+]json\b/.test(response.headers.get("content-type") ?? "");
  return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
}
