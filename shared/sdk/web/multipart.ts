import { parseMultipart } from "@remix-run/multipart-parser";
import { FormDataEncoder } from "form-data-encoder";

export interface UploadedFile {
  name: string;
  type: string;
  size: number;
  data: Uint8Array;
}

const multipart = {
  parse(bytes: Uint8Array, contentType: string): [string, string | UploadedFile][] {
    const [, quoted, plain] = /boundary=(?:"([^"]+)"|([^;\s]+))/i.exec(contentType) ?? [];
    const boundary = quoted ?? plain;
    if (!boundary) throw new TypeError("The multipart body's content-type names no boundary");
    const size = bytes.length;
    const parts = parseMultipart(bytes, { boundary, maxFileSize: size, maxTotalSize: size, maxParts: size });
    return Array.from(parts, (part) => [
      part.name ?? "",
      part.filename === undefined
        ? part.text
        : { name: part.filename, type: part.mediaType ?? "", size: part.size, data: part.bytes },
    ]);
  },
  encode(form: FormData): { contentType: string; chunks: AsyncIterable<Uint8Array> } {
    const encoder = new FormDataEncoder(form as never);
    return { contentType: encoder.contentType, chunks: encoder };
  },
};
export type Multipart = typeof multipart;

export const create = (): object => ({ multipart });
