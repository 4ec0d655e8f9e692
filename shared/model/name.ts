import { z } from "zod";

/** A project, scenario, process, trigger, agent or logic name. It never holds `/`, `:`, `{` or `}`, so it is safe in a key. */
export const name = z
  .union([z.string(), z.number()], "expected a name")
  .transform((input) => String(input).trim().normalize())
  .pipe(
    z
      .string()
      .regex(
        /^[\p{L}\p{M}\p{N} .\-_#~'()[\]]{1,128}$/u,
        "a name has 1 to 128 characters: letters, digits, spaces and . - _ # ~ ' ( ) [ ]",
      )
      .refine((value) => value !== "." && value !== "..", "a name cannot be . or .., which a URL would drop"),
  );

/** Text that YAML may have read as a number or a boolean. */
export const text = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
