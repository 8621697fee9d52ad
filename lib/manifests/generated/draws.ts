import { z } from "zod";
import { Unrenderable } from "@/lib/manifests/boundary";
import { generators, type Generator } from "@/lib/manifests/helm/generators";
import { limits } from "@/lib/model/limits";
import { hashOfValue } from "./fields";

/** One call of a generator such as `randAlphaNum` or `genCA`, and what it gave. */
export const Draw = z.object({
  /** Where the call is written, and how many times it had run in this render. */
  id: z.string(),
  generator: z.string(),
  /** A fingerprint of the arguments. */
  args: z.string(),
  value: z.string(),
});
export type Draw = z.infer<typeof Draw>;

export type GeneratorCall = Omit<Draw, "value"> & { given: unknown[] };

export function generatorOutput({ generator }: Pick<Draw, "generator">): Generator["gives"] | undefined {
  return generators.get(generator)?.gives;
}

const tooMany = {
  code: "too-large",
  message: `The chart makes up more than the limit of ${limits.generatedValues.toLocaleString("en")} values.`,
  fix: "Look for a loop around a function such as randAlphaNum.",
};

/** The draws of one render. A call that `answer` has no value for is carried out by Helm. */
export class DrawLog {
  readonly calls = new Map<string, GeneratorCall & { value?: string }>();
  private runs = new Map<string, number>();

  constructor(private readonly answer: (call: GeneratorCall) => string | undefined = () => undefined) {}

  get draws(): Draw[] {
    return [...this.calls.values()].map(({ id, generator, args, value = "" }) => ({ id, generator, args, value }));
  }

  ask([site, generator, ...given]: unknown[]): { id: string; value?: string } {
    if (this.calls.size >= limits.generatedValues) throw new Unrenderable(tooMany, "");
    const run = (this.runs.get(String(site)) ?? 0) + 1;
    this.runs.set(String(site), run);
    const call = { id: `${String(site)}.${run}`, generator: String(generator), args: hashOfValue(given), given };
    const value = this.answer(call);
    this.calls.set(call.id, { ...call, value });
    return { id: call.id, value };
  }

  /** Gives a function that forgets the calls that were made since, for a render that starts again. */
  checkpoint(): () => void {
    const [known, runs] = [new Set(this.calls.keys()), new Map(this.runs)];
    return () => {
      for (const id of this.calls.keys()) if (!known.has(id)) this.calls.delete(id);
      this.runs = new Map(runs);
    };
  }

  tell([id, value]: unknown[]): void {
    const call = this.calls.get(String(id));
    if (call) call.value = String(value);
  }
}

const STAND_IN_YEARS_MS = 20 * 365 * 86_400_000;

/** Answers that depend on a call's arguments alone, and for the time on the commit. */
export function standIns(commit: string | null): (call: GeneratorCall) => string {
  return ({ generator, args, given: [first] }) => {
    const length = generator.startsWith("rand") ? Math.max(0, Math.min(Number(first) || 0, limits.valueBytes)) : 64;
    switch (generatorOutput({ generator })) {
      case "number":
        return String(first);
      case "time":
        return new Date(parseInt(hashOfValue(commit).slice(0, 12), 16) % STAND_IN_YEARS_MS).toISOString();
      case "certificate":
        return JSON.stringify({ Cert: `cert${args}`, Key: `keys${args}` });
      case "derived":
        return generator === "htpasswd" ? `${String(first)}:${args}` : `hash${args}`;
      default:
        if (generator === "uuidv4") return "aaaaaaaa-aaaa-4aaa-aaaa-aaaaaaaaaaaa";
        if (generator === "randBytes") return Buffer.alloc(length, "a").toString("base64");
        return "".padEnd(length, generator === "randNumeric" ? "1" : generator === "genPrivateKey" ? args : "a");
    }
  };
}

/**
 * Answers with `values` by id. What is derived from its arguments, as a hash or a certificate is, is given again for as
 * long as they stay the same: the first of `earlier` that is not used yet.
 */
export function replayDraws(
  values: ReadonlyMap<string, string>,
  earlier: readonly Draw[],
): (call: GeneratorCall) => string | undefined {
  const unused = new Map<string, string[]>();
  for (const { generator, args, value } of earlier)
    unused.set(generator + args, [...(unused.get(generator + args) ?? []), value]);
  return (call) => (isDerivedDraw(call) ? unused.get(call.generator + call.args)?.shift() : values.get(call.id));
}

export function isDerivedDraw(draw: Pick<Draw, "generator">): boolean {
  return generatorOutput(draw) === "derived" || generatorOutput(draw) === "certificate";
}
