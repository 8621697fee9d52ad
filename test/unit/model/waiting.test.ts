import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { withTimeout } from "@/lib/model/waiting";

test("a timeout that is joined with another signal outlasts a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const signal = withTimeout(200, new AbortController().signal);
  await setImmediate();
  runInNewContext("gc")();
  await vi.waitFor(() => expect(signal.reason).toMatchObject({ name: "TimeoutError" }), 30_000);
});
