import { labelOf } from "@/lib/kube/object";
import { containersOf } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import { EnvChange, type EnvOverride } from "@/lib/model/env";
import { describeOverride, placeOfOverride } from "@/lib/model/env-words";
import { refuse } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import { chooseWorkload, refOfLabel } from "@/lib/model/workload-name";
import type { Target } from "@/lib/operations/target";
import { isHookManifest } from "@/lib/stack/hooks/plan";
import { envSecretOf, isEnvSecret } from "@/lib/stack/prepare/env";
import { isPatch } from "@/lib/stack/stack";
import type { Rendered } from "./draft";
import { isUntrusted } from "./trust";

const MOST_OVERRIDES = 100;

function badChange(message: string, fix: string): never {
  return refuse("invalid", "bad-variable", message, fix);
}

const identityOf = ({ workload, container, name }: EnvOverride): string => `${workload} ${container ?? ""} ${name}`;

function checkSetting(target: Target, { container, name, secret }: EnvChange, manifest: Manifest): void {
  const workload = labelOf(manifest.object);
  const containers = containersOf(manifest.object).map((each) => each.name);
  if (container && !containers.includes(container))
    badChange(`${workload} has no container named "${container}".`, `Choose among ${enumerate(containers)}.`);
  if (secret && isUntrusted(target)) {
    const fix = "Set a value that may be known, or set forge.trustForks in offshoot.yaml.";
    badChange(`${target.stack.name} runs a fork's code, which would get to read the secret ${name}.`, fix);
  }
  if (secret && isHookManifest(manifest))
    badChange(`${workload} is a hook, which may run before a Secret is made.`, "Give it a secret parameter instead.");
}

/** A change that names no container is about the variable in all of them. */
function changed(target: Target, workloads: Manifest[], all: EnvOverride[], change: EnvChange): EnvOverride[] {
  const [fault] = EnvChange.safeParse(change).error?.issues ?? [];
  if (fault)
    badChange(`A variable's ${fault.path.join(".")} is not valid: ${fault.message}.`, "Correct it, and try again.");
  const { container, name, value, secret } = change;
  // What has left the manifests can still lose its variables.
  const labels = [
    ...workloads.map(({ object }) => labelOf(object)),
    ...(value === null ? all.map((one) => one.workload) : []),
  ];
  const refs = [...new Set(labels)].map(refOfLabel);
  const workload = objectLabel(chooseWorkload(target.stack.name, refs, change.workload));
  const isMeant = (one: EnvOverride): boolean =>
    one.workload === workload && one.name === name && (!container || one.container === container);
  const others = all.filter((one) => !isMeant(one));
  if (value === null) {
    if (others.length < all.length) return others;
    const fix = `\`offshoot env ${target.stack.name}\` lists what is. A manifest's own variable can only be set to something else.`;
    badChange(`${name} is not set over the manifests on ${placeOfOverride({ workload, container })}.`, fix);
  }
  for (const manifest of workloads) if (labelOf(manifest.object) === workload) checkSetting(target, change, manifest);
  if (others.length >= MOST_OVERRIDES)
    badChange(`At most ${MOST_OVERRIDES} variables can be set over the manifests.`, "Put some into the manifests.");
  return [...others, { workload, ...(container && { container }), name, value, ...(secret && { secret }) }];
}

/** Adds the variables that are set over the manifests. A stored revision has its own, and new manifests get the last. */
export function withEnv(rendered: Rendered, request: DeployRequest, target: Target): Rendered {
  const earlier = (rendered.stored ?? target.previous)?.env ?? [];
  if (earlier.length === 0 && !request.env?.length) return rendered;
  const manifests = rendered.manifests.filter((manifest) => !isEnvSecret(manifest));
  const workloads = manifests.filter(({ object }) => containersOf(object).length > 0 && !isPatch(object));
  const reaches = ({ workload, container }: EnvOverride): boolean =>
    workloads.some(
      ({ object }) =>
        labelOf(object) === workload && containersOf(object).some(({ name }) => name === (container ?? name)),
    );
  const env = (request.env ?? [])
    .reduce((all, change) => changed(target, workloads, all, change), earlier)
    // A fork gets no secret, also if the environment ran another branch when it was set.
    .filter(({ secret }) => !secret || !isUntrusted(target))
    .map(({ unused, ...one }): EnvOverride => (reaches(one) ? one : { ...one, unused: true }))
    .toSorted((a, b) => (identityOf(a) < identityOf(b) ? -1 : 1));
  const warnings = env
    .filter(({ unused }) => unused && rendered.blockers.length === 0)
    .map((one) =>
      problem({
        code: "unused-override",
        message: `${one.name} ${describeOverride(one)}`,
        fix: `It counts again if that comes back. Remove it with \`offshoot env ${target.stack.name} ${one.workload} ${one.name}-\`.`,
      }),
    );
  return {
    ...rendered,
    env: env.length > 0 ? env : undefined,
    manifests: [...manifests, ...workloads.flatMap((workload) => envSecretOf(workload, target.stack.name, env))],
    warnings: [...rendered.warnings, ...warnings],
  };
}

/** What a deploy does to the overrides, in sentences without their values. */
export function describeEnvChanges({ previous }: Target, { env = [] }: Rendered): string[] {
  const before = new Map(previous?.env?.map((one) => [identityOf(one), one]));
  const after = new Set(env.map(identityOf));
  const isNew = (one: EnvOverride): boolean =>
    before.get(identityOf(one))?.value !== one.value || before.get(identityOf(one))?.secret !== one.secret;
  return [
    ...env.filter(isNew).map((one) => `Sets ${one.name} on ${placeOfOverride(one)}, over the manifests.`),
    ...[...before.values()]
      .filter((one) => !after.has(identityOf(one)))
      .map((one) => `No longer sets ${one.name} on ${placeOfOverride(one)}.`),
  ];
}
