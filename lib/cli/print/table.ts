import { shorten } from "@/lib/model/text";
import { columnsOf, indent, wrap, type Style } from "./style";

/** No name of an environment is longer. A cell that is, such as a branch, does not push the other rows along. */
const WIDEST_COLUMN = 64;
/** Text in a last column that is narrower than this is better read on a line of its own. */
const LEAST_ROOM = 30;
const GAP = 2;

interface Fit {
  /** The columns that the caller will indent by. */
  margin?: number;
  /** The columns that a narrow terminal does without, the least needed first. */
  dispensable?: number[];
}

function widthsOf(rows: string[][]): number[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => {
      const width = columnsOf(cell);
      widths[column] = Math.max(widths[column] ?? 0, width > WIDEST_COLUMN ? 1 : width);
    });
  return widths;
}

const oneLine = (row: string[]): string[] => row.map((cell) => cell.replace(/[\n\t]+/g, " "));

function padded(row: string[], widths: number[]): string {
  const pad = (cell: string, width = 0): string =>
    width ? cell + " ".repeat(Math.max(0, width - columnsOf(cell)) + GAP) : "";
  return row.map((cell, column) => pad(cell, widths[column])).join("");
}

/** One line for each row. A column that is empty throughout is left out. */
export function table(rows: string[][]): string[] {
  const cells = rows.map(oneLine);
  const widths = widthsOf(cells);
  return cells.map((row) => padded(row, widths).trimEnd());
}

/** The lines of each row, within a terminal's width: columns go first, and then the last one is wrapped. */
export function fittedRows(rows: string[][], style: Style, { margin = 0, dispensable = [] }: Fit = {}): string[][] {
  if (!Number.isFinite(style.width)) return table(rows).map((line) => [line]);
  const cells = rows.map(oneLine);
  const widths = widthsOf(cells);
  const room = style.width - margin;
  const lastColumn = (): number => widths.findLastIndex(Boolean);
  const start = (): number => columnsOf(padded(Array<string>(Math.max(0, lastColumn())).fill(""), widths));
  const lastWidth = (): number => cells.reduce((most, row) => Math.max(most, columnsOf(row[lastColumn()] ?? "")), 0);
  for (const column of dispensable) if (start() + Math.min(LEAST_ROOM, lastWidth()) > room) widths[column] = 0;

  const [last, offset] = [lastColumn(), start()];
  const linesOf = (row: string[]): string[] => {
    const [first = "", ...others] = row;
    if (last > 0 && columnsOf(first) > WIDEST_COLUMN)
      return [first, ...(others.some(Boolean) ? linesOf(["", ...others]) : [])].filter(Boolean);
    const whole = padded(row, widths).trimEnd();
    const [head, tail = ""] = [padded(row.slice(0, last), widths), row[last]];
    if (columnsOf(whole) <= room || tail === "" || last === 0) return [whole];
    if (room - offset < LEAST_ROOM) return [head.trimEnd(), ...indent(wrap(tail, style, margin + 4), "    ")];
    const [beside = "", ...below] = wrap(tail, style, margin + offset);
    return [head + beside, ...indent(below, " ".repeat(offset))];
  };
  return cells.map(linesOf);
}

export function fittedTable(rows: string[][], style: Style, fit?: Fit): string[] {
  return fittedRows(rows, style, fit).flat();
}

type HeadedFit = Pick<Fit, "margin"> & { dispensable?: string[] };

/** The headings' lines and then each row's. A column with nothing in it is left out, and an empty cell is a dash. */
export function headedRows(headings: string[], rows: string[][], style: Style, fit: HeadedFit = {}): string[][] {
  const used = headings.map((_heading, column) => rows.some((row) => row[column]));
  const keep = (row: string[]): string[] => row.map((cell, column) => (used[column] ? cell || "-" : ""));
  const dispensable = fit.dispensable?.map((heading) => headings.indexOf(heading));
  const [top = [], ...lines] = fittedRows([headings, ...rows].map(keep), style, { ...fit, dispensable });
  return [top.map((line) => style.dim(line)), ...lines];
}

/** A table without rows has no headings either. */
export function headedTable(headings: string[], rows: string[][], style: Style, fit?: HeadedFit): string[] {
  return rows.length > 0 ? headedRows(headings, rows, style, fit).flat() : [];
}

/** For a column beside the environment's name. A pipe gets it whole. */
export function branchCell(branch: string | null, { width }: Style): string {
  return shorten(branch ?? "", Number.isFinite(width) ? 28 : Infinity);
}
