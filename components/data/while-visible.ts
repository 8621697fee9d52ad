/**
 * Runs a task while the tab is on screen, and returns what stops it. A browser allows six connections to one
 * HTTP/1.1 server, so hidden tabs must not hold any.
 */
export function whileVisible(task: (signal: AbortSignal) => unknown): () => void {
  let running: AbortController | undefined;
  function update(): void {
    running?.abort();
    running = document.hidden ? undefined : new AbortController();
    if (running) task(running.signal);
  }
  update();
  document.addEventListener("visibilitychange", update);
  return () => {
    document.removeEventListener("visibilitychange", update);
    running?.abort();
  };
}
