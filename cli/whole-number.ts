import { InvalidArgumentError } from "commander";

/** Reads an argument or option that counts from 1. */
export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1.");
}
