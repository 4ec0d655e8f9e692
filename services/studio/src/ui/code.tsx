import { useClipboard } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./buttons.tsx";
import { count } from "./format.ts";

/** A page with megabytes of wrapped text would hang. */
const SHOWN = 100_000;

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  const { copied, copy } = useClipboard();
  return (
    <IconButton label={copied ? "Copied" : `Copy ${what}`} icon={copied ? Check : Copy} onClick={() => copy(text)} />
  );
}

export function Code({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <section className="code" aria-label={label}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <pre className="mono" tabIndex={0}>
        {text.slice(0, SHOWN) || <span className="muted">Empty</span>}
        {text.length > SHOWN && (
          <span className="muted">{`\n… ${count(text.length - SHOWN)} more characters, which Copy includes`}</span>
        )}
      </pre>
      <CopyButton text={text} what={label.toLowerCase()} />
    </section>
  );
}
