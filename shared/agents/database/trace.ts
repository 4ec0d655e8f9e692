import type { Trace } from "./driver.ts";

// Most statements need their connection only while they run, so a small pool can serve many tasks. This errs to one
// side: a statement that it does not fully recognise is `lasting`, which is always correct and only slower.

const HARMLESS_BEFORE_BRACKET = new Set(
  `abs all and any array array_agg as avg between by case cast ceil char char_length coalesce concat conflict count
  date date_format date_part date_trunc decimal dense_rank distinct else except exists extract filter floor from
  gen_random_uuid generate_series greatest group_concat having if ifnull in intersect join json_agg json_build_object
  json_extract json_object jsonb_agg jsonb_build_object lag lateral lead least length like limit lower materialized max
  md5 min not now nullif numeric on or over rank replace round row row_number select set string_agg substring sum then
  to_char to_json to_jsonb trim union unnest upper using values varchar when where`.split(/\s+/),
);

const ORDINARY_START = /^\s*(?:select|with|values|table|insert|update|delete|replace|merge)\b/;
const INSERT_TARGET = /\b(?:insert(?:\s+ignore)?|replace|merge)\s+into\s+[\w."`]+/g;
/** A second statement, a variable, `SELECT INTO`, or a comment that could hide a call. */
const SUSPECT = /;\s*\S|@(?![>@])|\binto\b|--|\/\*|#(?![>-])|\bsql_calc_found_rows\b/;
const WRITES = /\b(?:insert|update|delete|replace|merge|values)\b/;
const WORD = /([\w$."`\u0080-\uffff]+)(\s*\()?/g;

export function traceOf(sql: string): Trace {
  const text = sql.toLowerCase();
  const rest = text.replace(INSERT_TARGET, "values");
  if (!ORDINARY_START.test(text) || SUSPECT.test(rest)) return "lasting";
  for (const [, word, isCall] of rest.matchAll(WORD)) {
    if (isCall && !HARMLESS_BEFORE_BRACKET.has(word as string)) return "lasting";
  }
  return WRITES.test(rest) ? "passing" : "none";
}
