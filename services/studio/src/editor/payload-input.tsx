import { FileButton, Textarea } from "@mantine/core";
import { Paperclip, X } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";
import { IconButton } from "../ui/buttons.tsx";
import { plural } from "../ui/format.ts";

export interface PayloadProps {
  text: string;
  /** It is sent byte for byte, in place of the text. */
  file: File | null;
  onText(text: string): void;
  onFile(file: File | null): void;
}

export function blobOf({ text, file }: Pick<PayloadProps, "text" | "file">): Blob {
  if (file) return new Blob([file], { type: file.type || "application/octet-stream" });
  return new Blob([text], { type: /^\s*([[{"]|$)/.test(text) ? "application/json" : "text/plain" });
}

export function PayloadInput({ text, file, onText, onFile }: PayloadProps): ReactNode {
  const [isOver, setOver] = useState(false);
  const ifFile =
    (handle: (event: DragEvent) => void) =>
    (event: DragEvent): void => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover");
      handle(event);
    };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the file button does the same for the keyboard
    <div
      className="payload"
      data-over={isOver}
      onDragOver={ifFile(() => {})}
      onDragLeave={() => setOver(false)}
      onDrop={ifFile(({ dataTransfer }) => onFile(dataTransfer.files[0] ?? null))}
    >
      {file ? (
        <div className="row card padded">
          <Paperclip className="muted" />
          <span className="clip">{file.name}</span>
          <span className="muted end">{plural(file.size, "byte")}</span>
          <IconButton label="Remove the file" icon={X} onClick={() => onFile(null)} />
        </div>
      ) : (
        <>
          <Textarea
            aria-label="Payload"
            placeholder="Type a payload, or drop a file"
            autosize
            minRows={5}
            maxRows={12}
            spellCheck={false}
            classNames={{ input: "mono" }}
            value={text}
            onChange={({ target }) => onText(target.value)}
          />
          <FileButton onChange={onFile} inputProps={{ "aria-label": "Payload file" }}>
            {({ onClick }) => <IconButton label="Choose a file" icon={Paperclip} onClick={onClick} />}
          </FileButton>
        </>
      )}
    </div>
  );
}
