import { isBytes, viewOf } from "../bytes.ts";
import type { Multipart } from "./multipart.ts";

type Content = string | Uint8Array | AsyncIterable<Uint8Array>;

const FORM = "application/x-www-form-urlencoded";

/** Classes are told apart by their tags, since `instanceof` would load each of them. */
function contentOf(body: unknown, multipart: () => Multipart): [content: Content, type?: string] {
  if (isBytes(body)) return [new Uint8Array(viewOf(body))];
  const tag = (body as Record<symbol, unknown>)[Symbol.toStringTag];
  if (tag === "URLSearchParams") return [String(body), `${FORM};charset=UTF-8`];
  if (tag === "Blob" || tag === "File") return [(body as Blob).stream(), (body as Blob).type];
  if (tag === "FormData") {
    const { chunks, contentType } = multipart().encode(body as FormData);
    return [chunks, contentType];
  }
  if (typeof body === "object" && Symbol.asyncIterator in (body as object)) return [body as Content];
  return [String(body), "text/plain;charset=UTF-8"];
}

const toBytes = (chunk: string | Uint8Array): Uint8Array =>
  typeof chunk === "string" ? new TextEncoder().encode(chunk) : viewOf(chunk);

/** What Request and Response share. Content that is at hand becomes a stream only if `body` is read. */
export class Body {
  static multipart: () => Multipart;
  #content: Content | undefined;
  #used = false;
  readonly headers: Headers;

  constructor(body: unknown, headers: unknown) {
    this.headers = new Headers((headers ?? []) as Headers);
    if (body === undefined || body === null) return;
    const [content, type] = contentOf(body, Body.multipart);
    this.#content = content;
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  /** Another body with the same content, which leaves this one readable. */
  static copyOf(source: Body): Content | undefined {
    if (source.bodyUsed) throw new TypeError("The body has already been read");
    if (typeof source.#content !== "object" || source.#content instanceof Uint8Array) return source.#content;
    const [kept, copy] = (source.body as ReadableStream<Uint8Array>).tee();
    source.#content = kept;
    return copy;
  }

  get body(): ReadableStream<Uint8Array> | null {
    const content = this.#content;
    if (content === undefined) return null;
    if (!(content instanceof ReadableStream)) {
      this.#content = ReadableStream.from(
        typeof content === "string" || isBytes(content) ? [toBytes(content)] : content,
      );
    }
    return this.#content as ReadableStream<Uint8Array>;
  }

  get bodyUsed(): boolean {
    return this.#used || (this.#content as ReadableStream | undefined)?.locked === true;
  }

  async #read(): Promise<string | Uint8Array> {
    if (this.bodyUsed) throw new TypeError("The body has already been read");
    const content = this.#content ?? "";
    this.#used = this.#content !== undefined;
    if (typeof content === "string" || content instanceof Uint8Array) return content;
    const chunks = await Array.fromAsync(content, toBytes);
    const whole = new Uint8Array(chunks.reduce((size, { length }) => size + length, 0));
    let offset = 0;
    for (const chunk of chunks) {
      whole.set(chunk, offset);
      offset += chunk.length;
    }
    return whole;
  }

  async text(): Promise<string> {
    const content = await this.#read();
    return typeof content === "string" ? content : new TextDecoder().decode(content);
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async bytes(): Promise<Uint8Array> {
    return toBytes(await this.#read());
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return (await this.bytes()).buffer;
  }

  async blob(): Promise<Blob> {
    return new Blob([(await this.#read()) as string], { type: this.headers.get("content-type") ?? "" });
  }

  async formData(): Promise<FormData> {
    const type = this.headers.get("content-type") ?? "";
    const isMultipart = /^multipart\/form-data/i.test(type);
    if (!isMultipart && !type.toLowerCase().startsWith(FORM)) {
      throw new TypeError(`A form has the content-type multipart/form-data or ${FORM}, not "${type}"`);
    }
    const fields = isMultipart
      ? Body.multipart().parse(await this.bytes(), type)
      : new URLSearchParams(await this.text());
    const form = new FormData();
    for (const [name, value] of fields) {
      form.append(name, typeof value === "string" ? value : new File([value.data as never], value.name, value));
    }
    return form;
  }
}
