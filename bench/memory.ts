import pLimit from "p-limit";
import { median, type Figure } from "./figures";
import type { Server } from "./server";

/** Launches and tears down `cycles` environments, and compares the memory early on with that at the end. */
export async function benchMemory(server: Server, cycles: number): Promise<Figure[]> {
  const samples: number[] = [];
  const run = Date.now().toString(36);
  await pLimit(8).map(Array.from({ length: cycles }), async (_, cycle) => {
    if (cycle % 100 === 0)
      console.error(`Deploy and teardown ${cycle + 1} of ${cycles}: ${Math.round(server.megabytes().now)} MB`);
    const name = `passing-${run}-${cycle}`;
    await server.call("POST", "/deploys?wait=applied", { project: "passing", branch: name, name });
    await server.call("DELETE", `/environments/${name}?wait=ready`);
    samples.push(server.megabytes().now);
  });
  const quarter = Math.ceil(cycles / 4);
  const [early, late] = [median(samples.slice(quarter, 2 * quarter)), median(samples.slice(-quarter))];
  const { peak } = server.megabytes();
  return [
    [
      `Memory over ${cycles.toLocaleString("en")} deploys and teardowns: second and last quarter`,
      `${Math.round(early)} MB, ${Math.round(late)} MB`,
      "within 5%",
      late <= early * 1.05,
    ],
    ["Memory at its highest in the whole run", `${Math.round(peak)} MB`, "400 MB", peak < 400],
  ];
}
