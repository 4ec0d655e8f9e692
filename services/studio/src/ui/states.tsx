import { Button, Skeleton } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./pill.tsx";

export function Loading(): ReactNode {
  return (
    <div className="column padded" role="status" aria-label="Loading">
      {["35%", "80%", "60%"].map((width) => (
        <Skeleton key={width} height={14} width={width} />
      ))}
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon />
      <div className="strong">{props.title}</div>
      {props.children && <p>{props.children}</p>}
      {props.action}
    </div>
  );
}

export function Notice({ tone, children, action }: { tone: Tone; children: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      {tone === "bad" || tone === "warn" ? <CircleAlert /> : <Info />}
      <div>{children}</div>
      {action}
    </div>
  );
}

/** When a refresh fails, what was loaded before stays under the error. */
export function Loaded<Data>(props: { query: UseQueryResult<Data>; children(data: Data): ReactNode }): ReactNode {
  const { data, error, refetch } = props.query;
  const retry = (
    <Button variant="default" onClick={() => refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      {error && (
        <div className="padded">
          <Notice tone="bad" action={retry}>
            {error.message}
          </Notice>
        </div>
      )}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}
