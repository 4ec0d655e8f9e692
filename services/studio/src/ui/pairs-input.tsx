import { Autocomplete, Input, TextInput } from "@mantine/core";
import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton, TextButton } from "./buttons.tsx";
import type { Field, Pairs } from "./form.tsx";

export function PairsInput({
  field,
  pairs,
  onChange,
}: {
  field: Field;
  pairs: Pairs;
  onChange(pairs: Pairs): void;
}): ReactNode {
  return (
    <Input.Wrapper label={field.label} labelElement="div" description={field.hint}>
      {pairs.map(([name, value], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place, since its name is being typed
        <div key={index} className="row" style={{ marginBottom: 6 }}>
          <TextInput
            aria-label={`${field.label}: name ${index + 1}`}
            placeholder="Name"
            required
            value={name}
            onChange={({ target }) => onChange(pairs.with(index, [target.value, value]))}
          />
          <Autocomplete
            aria-label={`${field.label}: value ${index + 1}`}
            placeholder={field.placeholder ?? "Value"}
            flex={1}
            data={field.options as string[]}
            value={value}
            onChange={(typed) => onChange(pairs.with(index, [name, typed]))}
          />
          <IconButton label={`Remove ${name}`} icon={X} onClick={() => onChange(pairs.toSpliced(index, 1))} />
        </div>
      ))}
      <div style={{ marginBottom: 5 }}>
        <TextButton icon={Plus} aria-label={`Add to ${field.label}`} onClick={() => onChange([...pairs, ["", ""]])}>
          Add
        </TextButton>
      </div>
    </Input.Wrapper>
  );
}
