import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Kind } from "./kinds.ts";

/** A name after the icon of its kind. */
export function Named({ kind, name, href }: { kind: Kind; name: string; href?: string }): ReactNode {
  return (
    <span className="row">
      <kind.icon className="muted" role="img" aria-label={kind.label} aria-hidden={false} />
      {href ? (
        <Link href={href} className="strong clip">
          {name}
        </Link>
      ) : (
        <span className="clip">{name}</span>
      )}
    </span>
  );
}

/** Only decoration, so the letter is no part of the page's text. */
export const Initial = ({ of }: { of: string }): ReactNode => (
  <i className="initial" aria-hidden="true" data-letter={[...of][0]} />
);
