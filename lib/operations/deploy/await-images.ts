import type { Context } from "@/lib/operations/context";
import type { Journal } from "@/lib/operations/runner/journal";
import { containersOf } from "@/lib/kube/pod-spec";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { delay } from "@/lib/model/waiting";
import type { ImageAnswer } from "@/lib/sources/registry/client";
import type { Draft } from "./draft";
import { imageAwaited, imageNeverCame } from "./image-problems";

const POLL_MS = 2000;

function evidenceOf(answer: ImageAnswer | undefined): string[] {
  return answer?.state === "unknown" ? [`The registry cannot be asked just now, because ${answer.reason}.`] : [];
}

/**
 * Waits at the registry for a draft's awaited images, and gives their digests. At the `deadline` one that is missing is
 * a problem, and a tag that has not moved is taken as it is.
 */
export async function awaitImages(
  { signal, clock, waitFor }: Context,
  { images, registries, desired, redactor }: Draft,
  deadline: number,
  journal: Journal,
): Promise<{ arrived: Record<string, string>; problems: Problem[] }> {
  const uses = desired.flatMap(({ manifest }) =>
    containersOf(manifest.object).map((container) => ({ manifest, container })),
  );
  const before = new Map(Object.entries(images.digests ?? {}));
  const arrived: Record<string, string> = {};
  const pending = new Set(images.awaited);
  let said = "";
  for (;;) {
    const answers = await registries.ask([...pending], signal);
    for (const [image, answer] of answers) {
      if (answer.state !== "found" || answer.digest === before.get(image)) continue;
      arrived[image] = answer.digest;
      pending.delete(image);
    }
    const waiting = uses.filter(({ container }) => pending.has(container.image));
    if (waiting.length === 0 || clock.now() >= deadline) {
      const missing = waiting.filter(({ container }) => !before.has(container.image));
      if (said) await waitFor?.();
      const problems = missing.map((use) => imageNeverCame(use, evidenceOf(answers.get(use.container.image))));
      return { arrived, problems: problems.map((found) => redactor.problem(found)) };
    }
    const causes = waiting.map((use) => {
      const { image } = use.container;
      return imageAwaited(use, before.has(image), evidenceOf(answers.get(image)));
    });
    if (JSON.stringify(causes) !== said) {
      const names = new Set(waiting.map(({ manifest }) => manifest.object.metadata.name));
      journal.note("apply", "running", `Waiting for the image of ${enumerate([...names])} to be pushed`);
      await waitFor?.(causes);
    }
    said = JSON.stringify(causes);
    await delay(Math.min(POLL_MS, deadline - clock.now()), signal);
  }
}
