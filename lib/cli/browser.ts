import { spawn } from "node:child_process";

function opener(): string[] | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return [BROWSER];
  if (process.platform === "darwin") return ["open"];
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  // Without a screen, xdg-open would start a browser in the terminal.
  return DISPLAY || WAYLAND_DISPLAY ? ["xdg-open"] : undefined;
}

/** Tries to show a web page, and says whether a program for that has started. The browser outlives this process. */
export function openBrowser(address: string): Promise<boolean> {
  const [program, ...args] = opener() ?? [];
  if (!program || !/^https?:\/\//i.test(address) || !URL.canParse(address)) return Promise.resolve(false);
  const child = spawn(program, [...args, new URL(address).href], { detached: true, stdio: "ignore" });
  child.unref();
  return new Promise((resolve) => child.once("spawn", () => resolve(true)).once("error", () => resolve(false)));
}
