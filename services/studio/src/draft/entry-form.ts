// Ties a form to an entry of the project file. A field's key is its path in the entry, such as `retry.attempts`.
import { blankOf, type Field, type Pairs, type Value, type Values } from "../ui/form.tsx";
import { type Entry, entryOf, listOf, textOf } from "./project-file.ts";

export interface EntryField extends Field {
  /** It is kept as a secret, and the file only names it. */
  secret?: boolean;
  /** For a value that the file has in another shape than the form. */
  read?(entry: Entry): Value;
  write?(entry: Entry, value: Value): void;
}

export const NAME_FIELD: Field = { key: "name", label: "Name", required: true };

function read(entry: Entry, field: EntryField): Value {
  if (field.read) return field.read(entry);
  const value = field.key.split(".").reduce<unknown>((parent, key) => entryOf(parent)[key], entry);
  if (value === undefined || value === null) return blankOf(field);
  if (field.kind === "switch") return /^(true|yes|on)$/i.test(textOf(value));
  if (field.kind === "list") return listOf(value).map(textOf);
  if (field.kind === "pairs")
    return Object.entries(entryOf(value)).map(([key, each]): [string, string] => [key, textOf(each)]);
  const choice = field.options?.find(
    (each) => typeof each === "string" && each.toLowerCase() === textOf(value).toLowerCase(),
  );
  return (choice as string | undefined) ?? textOf(value);
}

export const valuesOf = (entry: Entry, fields: EntryField[]): Values =>
  Object.fromEntries(fields.map((field) => [field.key, read(entry, field)]));

function storedForm(field: EntryField, value: Value): unknown {
  if (JSON.stringify(value) === JSON.stringify(blankOf(field))) return undefined;
  if (field.kind === "pairs") return recordOf(value as Pairs);
  return typeof value === "string" && /^[1-9]\d{0,14}$/.test(value) ? Number(value) : value;
}

export function recordOf(pairs: Pairs): Entry {
  const twice = pairs.find(([name], index) => pairs.findIndex(([other]) => other.trim() === name.trim()) !== index);
  if (twice) throw new Error(`"${twice[0]}" is given twice.`);
  return Object.fromEntries(pairs.map(([name, value]) => [name.trim(), value]));
}

/** An undefined value removes its key, and the keys above it that hold nothing else. */
function put(entry: Entry, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length > 0 && value === undefined && typeof entry[key] !== "object") return;
  const child = entryOf(entry[key]);
  if (rest.length > 0) put(child, rest, value);
  const stored = rest.length === 0 ? value : Object.keys(child).length > 0 ? child : undefined;
  if (stored === undefined) delete entry[key];
  else entry[key] = stored;
}

/** Writes only the fields that were changed, so what the form does not show, or a colleague has changed, stays. */
export function applyValues(entry: Entry, fields: EntryField[], before: Values, after: Values): Entry {
  for (const field of fields) {
    const [old, value] = [before, after].map(
      (values) => ((field.when?.(values) ?? true) ? values[field.key] : undefined) ?? blankOf(field),
    ) as [Value, Value];
    if (JSON.stringify(old) === JSON.stringify(value)) continue;
    if (field.write) field.write(entry, value);
    else put(entry, field.key.split("."), storedForm(field, value));
  }
  return entry;
}
