// Inputs that filter a view. Each keeps its value in one parameter of the URL.
import { Autocomplete, CloseButton, Select } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useProjects } from "../api/queries.ts";
import { setParams, useParams } from "./address.ts";
import { Pill } from "./pill.tsx";

interface FilterProps {
  name: string;
  label: string;
  width?: number | string;
}

export function TextFilter({
  name,
  label,
  width = 150,
  icon: Icon,
  suggestions,
}: FilterProps & { icon?: LucideIcon; suggestions?: string[] }): ReactNode {
  const applied = useParams()[name] ?? "";
  const [text, setText] = useState(applied);
  const page = location.pathname;
  const apply = useDebouncedCallback(
    (value: string) => location.pathname === page && setParams({ [name]: value }, true),
    { delay: 300 },
  );
  useEffect(() => setText(applied), [applied]);
  return (
    <Autocomplete
      size="xs"
      w={width}
      aria-label={label}
      placeholder={label}
      leftSection={Icon && <Icon />}
      data={suggestions}
      limit={30}
      comboboxProps={{ width: "max-content", position: "bottom-start", shadow: "md" }}
      value={text}
      onChange={(value) => {
        setText(value);
        apply(value);
      }}
    />
  );
}

type Option = { value: string; label: string };

/** `all` names the choice of no filter. */
export function ChoiceFilter({
  name,
  label,
  width = 140,
  all,
  options,
}: FilterProps & { all: string; options: (string | Option)[] }): ReactNode {
  const value = useParams()[name] ?? "";
  const known = options.map((each) => (typeof each === "string" ? { value: each, label: each } : each));
  // A link may name something that is not among the choices.
  const own = value && !known.some((each) => each.value === value) ? [{ value, label: value }] : [];
  return (
    <Select
      size="xs"
      w={width}
      aria-label={label}
      data={[{ value: "", label: all }, ...known, ...own]}
      value={value}
      allowDeselect={false}
      searchable={known.length > 12}
      limit={200}
      comboboxProps={{ width: "max-content", position: "bottom-start", shadow: "md" }}
      onChange={(chosen) => setParams({ [name]: chosen ?? "" })}
    />
  );
}

export function ProjectFilter(): ReactNode {
  const names = useProjects().data?.map(({ name }) => name) ?? [];
  return <ChoiceFilter name="project" label="Project" all="All projects" options={names} />;
}

const PERIODS = Object.entries({
  "15m": "15 minutes",
  "1h": "hour",
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
});

export function PeriodFilter(): ReactNode {
  const options = PERIODS.map(([value, words]) => ({ value, label: `Last ${words}` }));
  return <ChoiceFilter name="from" label="Period" all="Any time" width={130} options={options} />;
}

/** Shows a filter that only links set. */
export function LinkedFilter({ name, label }: FilterProps): ReactNode {
  const value = useParams()[name];
  if (!value) return null;
  return (
    <span className="row" style={{ gap: 2 }}>
      <Pill tone="accent">{`${label}: ${value}`}</Pill>
      <CloseButton size="sm" aria-label={`Clear ${label}`} onClick={() => setParams({ [name]: "" })} />
    </span>
  );
}
