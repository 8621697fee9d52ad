"use client";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal, type ITheme } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import { runShell, type ShellTarget } from "./run-shell";

export type ShellEnd = { exitCode: number } | { error: unknown; wasUsed: boolean };

/** The terminal takes no CSS variables, so it gets the colours that the tokens give its element. */
function themeOf(element: HTMLElement): ITheme {
  const { color, backgroundColor: background, borderTopColor } = getComputedStyle(element);
  return {
    foreground: color,
    cursor: color,
    background,
    cursorAccent: background,
    selectionBackground: borderTopColor,
  };
}

/** The keys that stay the browser's: the way out, and copying what is selected. */
function isForShell(terminal: Terminal, { key, shiftKey, ctrlKey }: KeyboardEvent): boolean {
  return !(key === "Tab" && shiftKey) && !(key === "c" && ctrlKey && terminal.hasSelection());
}

export function Shell({
  environment,
  pod,
  container,
  onEnd,
}: ShellTarget & { onEnd: (end: ShellEnd) => void }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const end = useEffectEvent(onEnd);
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const terminal = new Terminal({
      fontFamily: getComputedStyle(element).fontFamily,
      fontSize: 13,
      lineHeight: 1.2,
      minimumContrastRatio: 4.5,
      screenReaderMode: true,
      scrollback: 5000,
      theme: themeOf(element),
    });
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.attachCustomKeyEventHandler((event) => isForShell(terminal, event));
    terminal.open(element);
    terminal.textarea?.setAttribute("aria-label", `Shell in ${container} of ${pod}. Shift+Tab leaves it`);
    fit.fit();
    terminal.focus();

    const leaving = new AbortController();
    const { signal } = leaving;
    const recolour = (): void => void (terminal.options.theme = themeOf(element));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal });
    const themes = new MutationObserver(recolour);
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    // One that is hidden behind another tab has no size.
    const sizes = new ResizeObserver(() => element.offsetWidth > 0 && fit.fit());
    sizes.observe(element);

    let wasUsed = false;
    terminal.onWriteParsed(() => (wasUsed = true));
    void runShell(terminal, { environment, pod, container }, signal)
      .then(
        (exitCode) => ({ exitCode }),
        (error: unknown) => ({ error, wasUsed }),
      )
      .then((how) => {
        if (signal.aborted) return;
        terminal.options.disableStdin = true;
        terminal.attachCustomKeyEventHandler(() => false);
        end(how);
      });
    return () => {
      leaving.abort();
      themes.disconnect();
      sizes.disconnect();
      terminal.dispose();
    };
  }, [environment, pod, container]);

  return (
    <div
      ref={holder}
      className="h-full overflow-clip border-edge bg-surface font-mono text-ink [&_.xterm-viewport]:bg-surface!"
    />
  );
}
