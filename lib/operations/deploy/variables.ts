import type { Target } from "@/lib/operations/target";
import { closest } from "@/lib/manifests/suggest";
import {
  builtInVariables,
  componentVariableNames,
  fillText,
  variablesIn,
  type Variables,
} from "@/lib/manifests/variables";
import { refuse } from "@/lib/model/error";
import { HIDDEN } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import { branchSlug } from "@/lib/sources/names";
import type { Revision } from "@/lib/store/revision";
import { secretNamesOf } from "@/lib/store/secret-parameters";
import { findTexts } from "@/lib/kube/texts";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Component } from "@/lib/model/component";

/** A request's parameters, secret ones too. A script that sends back the placeholder it was shown changes nothing. */
export function givenParameters({ parameters, secrets }: DeployRequest, last: Revision | undefined): Variables {
  const hidden = last ? secretNamesOf(last) : [];
  const given = Object.entries({ ...parameters, ...secrets }).map(([name, value]) => [name, String(value)] as const);
  return Object.fromEntries(given.filter(([name, value]) => value !== HIDDEN || !hidden.includes(name)));
}

/** The built-in variables that have a value, apart from the address. */
export function builtInsOf({ stack, branch }: Target, commit: string | null): Variables {
  return {
    ENVIRONMENT: stack.name,
    NAMESPACE: stack.namespace,
    ...(branch && { BRANCH: branch, BRANCH_SLUG: branchSlug(branch) }),
    ...(commit && { COMMIT: commit, COMMIT_SHORT: shortCommit(commit) }),
  };
}

export function componentVariables(components: Component[] = []): Variables {
  const entries = components.flatMap(({ name, commit, branch }) => {
    const values = [commit, shortCommit(commit), branch, branchSlug(branch)];
    return componentVariableNames(name).map((variable, index) => [variable, values[index] ?? ""] as const);
  });
  return Object.fromEntries(entries);
}

/** Keeps a problem from naming a component's variable as a parameter that somebody could change. */
export function withoutVariables(manifest: Manifest, variables: Variables): Manifest {
  const { parametersOf } = manifest;
  return {
    ...manifest,
    parametersOf: (path) => parametersOf?.(path).filter((name) => !Object.hasOwn(variables, name)) ?? [],
  };
}

export function addressVariables(template: string | undefined, variables: Variables, secretNames: string[]): Variables {
  if (!template) return {};
  const shown = Object.entries(variables).filter(([name]) => !secretNames.includes(name));
  const url = fillText(template, Object.fromEntries(shown));
  if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url) || url.includes("${")) {
    const fix = "Start it with https:// or http://, and use only variables that have a value and are not secret.";
    refuse("invalid", "bad-url", `${JSON.stringify(url)} cannot be the environment's address.`, fix);
  }
  return { URL: url, HOST: new URL(url).hostname };
}

/** The parameters that went into a Secret, now or earlier. The project's form lists a choice's values for all to see. */
export function parametersInSecrets({ project, previous }: Target, parameters: Variables, names: string[]): string[] {
  const isListed = (name: string): boolean => /^(choice|boolean)$/.test(project?.parameters[name]?.type ?? "");
  const found = names.filter((name) => Object.hasOwn(parameters, name) && !isListed(name));
  return [...new Set([...(previous?.parametersInSecrets ?? []), ...found])];
}

/** Warns of each given name that is no parameter of the project, and is not `mentioned` in the manifests. */
export function unreadWarnings(request: DeployRequest, { project, previous }: Target, mentioned: string[]): Problem[] {
  const { url, links, notes, images, namespaceAnnotations, parameters = {} } = project ?? {};
  const elsewhere = [url, links, notes, images, namespaceAnnotations, request.url, request.options?.images];
  const templates = JSON.stringify([...elsewhere, previous?.url]);
  const read = [...new Set([...mentioned, ...variablesIn(templates), ...Object.keys(parameters)])];
  const given = Object.keys(givenParameters(request, previous));
  const open = read.filter((name) => !given.includes(name) && !builtInVariables.includes(name));
  // Without a project, URL can be set, and gives the environment its link.
  return given
    .filter((name) => !read.includes(name) && name !== "URL")
    .map((name) => {
      const nearest =
        closest(name, open) ??
        open.find((other) => other.includes(name) || name.includes(other)) ??
        closest(name, read);
      return problem({
        code: "unused-variable",
        field: name,
        message: `${name} is given, but nothing reads \${${name}}.${nearest ? ` Did you mean ${nearest}?` : ""}`,
        evidence: !nearest && open.length > 0 ? [`Other names that are read: ${enumerate(open, 12)}.`] : [],
        fix: "Correct the name, or leave it out. A chart reads variables only in its values, and takes a value with --set-value.",
      });
    });
}

type Inputs = Pick<Revision, "parameters" | "secretParameters" | "parametersInSecrets" | "variables" | "url">;

function holds({ manifests }: Revision, ...texts: (string | undefined)[]): boolean {
  const wanted = (text: string): boolean => texts.some((each) => each && text.includes(each));
  return manifests.some(({ object }) => findTexts(object, wanted).length > 0);
}

function refuseChange({ revision }: Revision, names: string[]): never {
  const message = `Revision ${revision} has its variables filled in already, so ${enumerate(names)} cannot change.`;
  return refuse("invalid", "parameters-fixed", message, "Deploy the manifests again with -f, and the new values.");
}

/** Whether the environment would show the request's commit, and go on running images that were built from another. */
function runsOtherCommit({ commit, options }: DeployRequest, { record }: Target, stored: Revision): boolean {
  const last = stored.revision === record?.revision ? record.commit : stored.commit;
  if (!commit || !last || shortCommit(commit) === shortCommit(last)) return false;
  if (stored.components) return true;
  if (options?.images) return false;
  return Object.keys(stored.images).length > 0 || holds(stored, shortCommit(last));
}

/** The inputs of a deploy that takes a stored revision. A request may change only what did not go into its objects. */
export function storedInputs(request: DeployRequest, target: Target, stored: Revision): Inputs {
  const { parameters, variables: before } = stored;
  const given = Object.entries(givenParameters(request, stored));
  const changed = given.filter(([name, value]) => value !== parameters[name]).map(([name]) => name);
  if (changed.length > 0) refuseChange(stored, changed);

  if (runsOtherCommit(request, target, stored)) refuseChange(stored, ["COMMIT"]);
  const moved = Object.keys({ ...request.components, ...request.commits });
  if (moved.length > 0) refuseChange(stored, moved);

  const marked = [...(target.previous?.secretParameters ?? []), ...Object.keys(request.secrets ?? {})];
  const secretParameters = [...new Set([...stored.secretParameters, ...marked])];
  const variables = { ...before, ...addressVariables(request.url, before, secretParameters) };
  const outdated = ["URL", "HOST"].filter(
    (name) => variables[name] !== before[name] && holds(stored, before[name], `\${${name}}`),
  );
  if (outdated.length > 0) refuseChange(stored, outdated);

  return {
    parameters,
    secretParameters,
    parametersInSecrets: parametersInSecrets(target, parameters, stored.parametersInSecrets ?? []),
    variables,
    url: request.url ?? stored.url,
  };
}
