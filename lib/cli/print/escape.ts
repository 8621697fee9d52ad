/** Control characters other than tab and line feed, and the marks that reorder text. */
const dangerous = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const hex = (character: string, digits: number): string => character.charCodeAt(0).toString(16).padStart(digits, "0");

/** Spells them out instead of dropping them, so that a diff still shows that one was added. */
function escapeText(text: string): string {
  return text.replace(dangerous, (character) =>
    character === "\r" ? "\\r" : character > "\xff" ? `\\u${hex(character, 4)}` : `\\x${hex(character, 2)}`,
  );
}

function copy(value: unknown): unknown {
  if (typeof value === "string") return escapeText(value);
  if (Array.isArray(value)) return value.map(copy);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [escapeText(key), copy(item)]));
}

/** A copy of a JSON value whose text cannot drive a terminal. */
export function escapeControls<Value>(value: Value): Value {
  return copy(value) as Value;
}

/** JSON leaves some control characters as they are. Escaped, they parse to the same value. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(dangerous, (character) => `\\u${hex(character, 4)}`);
}
