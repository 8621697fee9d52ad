function matcher(glob: string): RegExp | undefined {
  const source = glob.replace(/\\.|\[[^\]]+\]|[^\w/]/g, (part) => {
    if (part === "*") return "[^/]*";
    if (part === "?") return "[^/]";
    return part.length > 1 && part.startsWith("[") ? part : `\\${part.at(-1)}`;
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return undefined;
  }
}

/** Each further `*` multiplies the time that a long name takes to match. */
const MAX_STARS = 3;

/** The test for a chart's .helmignore. As in Helm, `!` ignores all that does not match, and nothing is taken back. */
export function ignoredBy(text: string): (path: string, isFolder: boolean) => boolean {
  const rules = [...text.split("\n"), "templates/.?*"]
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#") && line.split("*").length <= MAX_STARS + 1)
    .map((line) => {
      const glob = line.replace(/^!|\/$/g, "");
      const pattern = matcher(glob.replace(/^\//, ""));
      return { pattern, negated: line.startsWith("!"), folders: line.endsWith("/"), anchored: glob.includes("/") };
    });
  return (path, isFolder) =>
    rules.some(({ pattern, negated, folders, anchored }) => {
      const subject = anchored ? path : path.slice(path.lastIndexOf("/") + 1);
      return pattern && negated !== ((isFolder || !folders) && pattern.test(subject));
    });
}
