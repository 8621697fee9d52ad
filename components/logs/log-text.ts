import Anser from "anser";

/** Cursor movements, window titles, links and control characters: all that a terminal acts on, but for colours. */
const controls =
  // eslint-disable-next-line no-control-regex
  /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b[()][0-~]|\x1b(?!\[)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f]/g;

/** The theme's own colours stand in for the terminal's, so that a log is legible in light and dark. */
const colours: Record<string, string> = {
  red: "text-bad",
  green: "text-good",
  yellow: "text-warn",
  blue: "text-busy",
  magenta: "text-magenta",
  cyan: "text-cyan",
  black: "text-muted",
};
const styles: Record<string, string> = {
  bold: "font-semibold",
  dim: "text-muted",
  italic: "italic",
  underline: "underline",
};
/** The terminal's colours, indexed by which of red, green and blue are strong. */
const hues = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

function nearestHue(channels: number[]): string {
  const middle = (Math.max(...channels) + Math.min(...channels)) / 2;
  return hues[channels.reduce((sum, channel, index) => sum + (channel > middle ? 2 ** index : 0), 0)] ?? "";
}

function hueOf(name: string | null, trueColour: string | null): string {
  if (trueColour) return nearestHue(trueColour.split(",").map(Number));
  const cube = Number(name?.replace("ansi-palette-", "")) - 16;
  if (cube >= 0 && cube < 216) return nearestHue([Math.floor(cube / 36), Math.floor(cube / 6) % 6, cube % 6]);
  return name?.split("-").at(-1) ?? "";
}

export function colouredPieces(text: string): { text: string; className: string }[] {
  return Anser.ansiToJson(text.replace(controls, ""), { use_classes: true, remove_empty: true }).map((piece) => ({
    text: piece.content,
    className: [
      colours[hueOf(piece.fg, piece.fg_truecolor)] ?? colours[hueOf(piece.bg, piece.bg_truecolor)],
      piece.bg && "bg-wash",
      ...(piece.decorations ?? []).map((decoration) => styles[decoration]),
    ]
      .filter(Boolean)
      .join(" "),
  }));
}

export function plainText(text: string): string {
  const cleaned = text.replace(controls, "");
  return cleaned.includes("\x1b") ? Anser.ansiToText(cleaned) : cleaned;
}
