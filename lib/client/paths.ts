import { OffshootError } from "@/lib/model/error";
import type { Command, DeployRequest } from "@/lib/model/request";
import type { Call } from "./endpoint";

/** A template tag that keeps each value inside its own segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  // A URL folds these away however they are encoded, and the call would reach another route.
  const folded = values.find((value) => /^\.{0,2}$/.test(value));
  if (folded === undefined) return String.raw(parts, ...values.map(encodeURIComponent));
  throw new OffshootError({
    class: "invalid",
    code: "bad-name",
    message: `${JSON.stringify(folded)} is not a name.`,
    fix: "Use lower-case letters, digits and hyphens.",
  });
}

export function deployBody({ paths, ...body }: DeployRequest): DeployRequest {
  if (!paths?.length) return body;
  throw new OffshootError({
    class: "invalid",
    code: "local-paths",
    message: "A server cannot read manifests from the caller's disk.",
    fix: "Send their text as `files`.",
  });
}

export function commandCall(command: Command): Call {
  switch (command.type) {
    case "deploy":
      return { method: "POST", path: "/deploys", body: deployBody(command.request) };
    case "redeploy":
      return { method: "POST", path: path`/environments/${command.name}/redeploy`, body: command.request };
    case "sleep":
    case "wake":
      return { method: "POST", path: path`/environments/${command.name}/${command.type}`, body: command.request };
    case "teardown":
      // Some proxies drop the body of a DELETE, and the digest with it.
      return { method: "DELETE", path: path`/environments/${command.name}`, query: command.request };
  }
}
