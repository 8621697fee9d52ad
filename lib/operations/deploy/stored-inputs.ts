import type { Target } from "@/lib/operations/target";
import { findTexts } from "@/lib/kube/texts";
import { refuse } from "@/lib/model/error";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import type { Revision } from "@/lib/store/revision";
import { addressVariables, givenParameters, parametersInSecrets } from "./variables";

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
  if (!commit || !last || options?.images || shortCommit(commit) === shortCommit(last)) return false;
  return Object.keys(stored.images).length > 0 || holds(stored, shortCommit(last));
}

/** The inputs of a deploy that takes a stored revision. A request may change only what did not go into its objects. */
export function storedInputs(request: DeployRequest, target: Target, stored: Revision): Inputs {
  const { parameters, variables: before } = stored;
  const given = Object.entries(givenParameters(request, stored));
  const changed = given.filter(([name, value]) => value !== parameters[name]).map(([name]) => name);
  if (changed.length > 0) refuseChange(stored, changed);

  if (runsOtherCommit(request, target, stored)) refuseChange(stored, ["COMMIT"]);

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
