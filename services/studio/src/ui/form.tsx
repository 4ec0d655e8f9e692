// Forms are described as lists of fields, so that each type of trigger or agent is a few lines of a table.
import {
  Autocomplete,
  MultiSelect,
  PasswordInput,
  Select,
  Switch,
  TagsInput,
  Textarea,
  TextInput,
} from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Dialog, type DialogProps, showDialog } from "./dialog.tsx";
import "./form.css";
import { PairsInput } from "./pairs-input.tsx";

export type Pairs = [string, string][];
export type Value = string | boolean | string[] | Pairs;
export type Values = Record<string, Value>;

export interface Field {
  key: string;
  label: string;
  /** By default a line of text, or a choice if there are `options`. */
  kind?: "switch" | "list" | "pairs" | "lines" | "password" | "suggest";
  options?: readonly (string | { value: string; label: string })[];
  /** What counts when it is left out. */
  preset?: string | boolean;
  placeholder?: string;
  hint?: string;
  required?: boolean;
  half?: boolean;
  when?(values: Values): boolean;
}

export function blankOf({ kind, options, preset }: Field): Value {
  if (kind === "list" || kind === "pairs") return [];
  return kind === "switch" ? (preset ?? false) : ((options && preset) ?? "");
}

function Input({
  field,
  value,
  onChange,
  first,
}: {
  field: Field;
  value: Value;
  onChange(value: Value): void;
  first: boolean;
}): ReactNode {
  const { kind, options, label, hint: description, required, preset } = field;
  const placeholder = field.placeholder ?? (preset as string | undefined);
  const common = {
    label,
    description,
    placeholder,
    "data-autofocus": first || undefined,
    autoComplete: "off",
    spellCheck: false,
  };
  const text = { ...common, required, value: value as string };
  const typed = { ...text, onChange: ({ target }: { target: { value: string } }) => onChange(target.value) };
  const list = { ...common, withAsterisk: required, value: value as string[], data: options, onChange };
  switch (kind) {
    case "switch":
      return (
        <Switch
          label={label}
          description={description}
          checked={value === true}
          onChange={({ target }) => onChange(target.checked)}
        />
      );
    case "list":
      return options ? <MultiSelect {...list} searchable /> : <TagsInput {...list} />;
    case "pairs":
      return <PairsInput field={field} pairs={value as Pairs} onChange={onChange} />;
    case "lines":
      return <Textarea {...typed} autosize minRows={3} maxRows={12} classNames={{ input: "mono" }} />;
    case "password":
      return <PasswordInput {...typed} autoComplete="new-password" />;
    case "suggest":
      return <Autocomplete {...text} data={options as string[]} onChange={onChange} openOnFocus={false} />;
    default:
      if (!options) return <TextInput {...typed} />;
      return (
        <Select
          {...text}
          value={text.value || null}
          data={options}
          allowDeselect={false}
          onChange={(chosen) => onChange(chosen ?? "")}
        />
      );
  }
}

export interface FormProps<Shape> extends Pick<DialogProps, "title" | "action" | "danger" | "width"> {
  fields: Field[];
  initial?: Values;
  intro?: ReactNode;
  /** Shown under the fields. */
  preview?(values: Shape): ReactNode;
  onSubmit(values: Shape): unknown;
}

function Form<Shape>({ fields, initial, intro, preview, onSubmit, ...dialog }: FormProps<Shape>): ReactNode {
  const [start] = useState<Values>(() =>
    Object.fromEntries(fields.map((field) => [field.key, initial?.[field.key] ?? blankOf(field)])),
  );
  const [values, setValues] = useState(start);
  return (
    <Dialog {...dialog} dirty={values !== start} onSubmit={() => onSubmit(values as Shape)}>
      {intro && <p className="muted">{intro}</p>}
      <div className="form">
        {fields
          .filter(({ when }) => when?.(values) ?? true)
          .map((field, index) => (
            <div key={field.key} data-half={field.half}>
              <Input
                field={field}
                first={index === 0}
                value={values[field.key] as Value}
                onChange={(value) => setValues((old) => ({ ...old, [field.key]: value }))}
              />
            </div>
          ))}
      </div>
      {preview?.(values as Shape)}
    </Dialog>
  );
}

export function showForm<Shape = Values>(props: FormProps<Shape>): void {
  showDialog(<Form {...props} />);
}
