/**
 * A spreadsheet runs a cell that starts with = + - or @, in their wide forms too. Where the list separator is a
 * semicolon or a tab, a cell also starts after one of those and after a line break, whatever the quotes say.
 */
const formula = /(?<=^|[;\t\r\n])(?=[\s"\p{Cc}\p{Cf}]*[=+\-@＝＋－＠])/gu;

function cell(text: string | number): string {
  if (typeof text === "number" || text === "") return String(text);
  const inert = text.replace(formula, "'");
  return /[",;\s]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

type CsvRows = readonly (readonly (string | number)[])[];

/** Goes on from what `toCsv` has begun. */
export function csvLines(rows: CsvRows): string {
  return rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

/** RFC 4180, with the byte order mark without which Excel does not read UTF-8. */
export function toCsv(rows: CsvRows): string {
  return `\ufeff${csvLines(rows)}`;
}
