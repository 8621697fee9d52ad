import { stripVTControlCharacters } from "node:util";
import type { LogLine } from "@/lib/model/stream";
import { escapeControls } from "./escape";
import type { Style } from "./style";

const palette = ["cyan", "magenta", "blue", "green", "yellow"] as const;
// eslint-disable-next-line no-control-regex -- the escape character is what it looks for
const colourCode = /(\x1b\[[0-9;]{0,40}m)/;

/** An app's colours are kept. Any other escape sequence, such as one that moves the cursor, is not. */
function printText(text: string, style: Style): string {
  const parts = text.replace(/\r$/, "").split(colourCode);
  const shown = parts.map((part, index) =>
    index % 2 === 0 ? escapeControls(stripVTControlCharacters(part)) : style.isColorSupported ? part : "",
  );
  return shown.join("") + (style.isColorSupported && parts.length > 1 ? "\x1b[0m" : "");
}

export function printLogLine(line: LogLine, style: Style, show: { prefix: boolean; timestamps: boolean }): string {
  const source = escapeControls([line.pod, line.container].filter(Boolean).join("/"));
  const colour = palette[[...source].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % palette.length] ?? "cyan";
  const prefix = show.prefix && source ? `${style[colour](source)} ` : "";
  const time = show.timestamps && line.time ? `${style.dim(escapeControls(line.time))} ` : "";
  return prefix + time + printText(line.text, style);
}
