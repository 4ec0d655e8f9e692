import { Button, Modal } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { Fragment, type ReactNode, useState, useSyncExternalStore } from "react";
import { refresh } from "../api/queries.ts";
import { Notice } from "./states.tsx";

// One dialog is open at a time, outside the pages, so that going back in the browser does not throw its input away.
let shown: { key: number; dialog: ReactNode; opener: Element | null } | undefined;
let onChange = (): void => {};

export function showDialog(dialog: ReactNode): void {
  const focused = document.activeElement;
  const menuButton = document.getElementById(focused?.closest("[role=menu]")?.getAttribute("aria-labelledby") ?? "");
  shown = { key: (shown?.key ?? 0) + 1, dialog, opener: shown?.opener ?? menuButton ?? focused };
  onChange();
}

function closeDialog(): void {
  const opener = shown?.opener as HTMLElement | undefined;
  shown = undefined;
  onChange();
  setTimeout(() => opener?.focus());
}

function subscribe(listener: () => void): () => void {
  onChange = listener;
  return () => {};
}

export function DialogHost(): ReactNode {
  const current = useSyncExternalStore(subscribe, () => shown);
  return <Fragment key={current?.key}>{current?.dialog}</Fragment>;
}

export interface DialogProps {
  title: string;
  /** The button's text. Without one the dialog only shows something. */
  action?: string;
  /** The dialog closes when this succeeds, unless it has opened another. A failure is shown, and the input stays. */
  onSubmit?(): unknown;
  danger?: boolean;
  disabled?: boolean;
  /** It holds input that closing would lose. */
  dirty?: boolean;
  width?: number;
  children: ReactNode;
}

export function Dialog({
  title,
  action,
  onSubmit,
  danger,
  disabled,
  dirty,
  width = 480,
  children,
}: DialogProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const submit = useMutation({
    async mutationFn() {
      const own = shown;
      await onSubmit?.();
      if (shown === own) closeDialog();
    },
    onSettled: () => void refresh(),
  });
  useWindowEvent("beforeunload", (event) => dirty && event.preventDefault());
  const discard = (
    <Button variant="default" onClick={closeDialog}>
      Discard
    </Button>
  );

  return (
    <Modal
      opened
      title={title}
      size={width}
      returnFocus={false}
      onClose={() => (dirty ? setAsking(true) : closeDialog())}
    >
      <form
        className="column"
        onSubmit={(event) => {
          event.preventDefault();
          if (!submit.isPending) submit.mutate();
        }}
      >
        {children}
        {submit.error && <Notice tone="bad">{submit.error.message}</Notice>}
        {isAsking && (
          <Notice tone="warn" action={discard}>
            What you entered has not been saved.
          </Notice>
        )}
        <div className="row end">
          <Button variant="default" onClick={closeDialog}>
            {action ? "Cancel" : "Close"}
          </Button>
          {action && (
            <Button type="submit" color={danger ? "red" : undefined} loading={submit.isPending} disabled={disabled}>
              {action}
            </Button>
          )}
        </div>
      </form>
    </Modal>
  );
}

export function confirmThen(props: DialogProps): void {
  showDialog(<Dialog danger {...props} />);
}
