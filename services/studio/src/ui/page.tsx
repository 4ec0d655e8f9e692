import { useDocumentTitle } from "@mantine/hooks";
import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: [label: string, href: string][];
  badges?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail = [], badges, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Logicrail`);
  return (
    <div className="page">
      <header className="page-head">
        {trail.map(([label, href]) => (
          <Fragment key={href}>
            <Link href={href}>{label}</Link>
            <ChevronRight className="muted" />
          </Fragment>
        ))}
        <h1>{title}</h1>
        {badges}
        <div className="row wrap end">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card(props: { title?: ReactNode; actions?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card">
      {props.title && (
        <header>
          <h2 className="row">{props.title}</h2>
          <div className="row end">{props.actions}</div>
        </header>
      )}
      {props.children}
    </section>
  );
}

interface TabsProps {
  label: string;
  current: string;
  tabs: { id: string; label: ReactNode; href: string }[];
}

export function Tabs({ label, current, tabs }: TabsProps): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.id} href={tab.href} aria-current={tab.id === current ? "page" : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

/** Leaves out what has no value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

/** One part of the pane at a page's side. */
export function Panel(props: { title: ReactNode; actions?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="panel">
      <header className="row">
        <h2 className="row">{props.title}</h2>
        <div className="row end">{props.actions}</div>
      </header>
      {props.children}
    </section>
  );
}
