import { afterAll, beforeAll } from "vitest";
import { begin, run } from "@/lib/operations/begin";
import type { DeployOptions, DeployRequest } from "@/lib/model/request";
import type { TestEnvironment } from "@/test/support/environment";
import { deployment, pod } from "@/test/support/objects";
import { hasRegistry, pullSecret, startRegistry, type TestRegistry } from "@/test/support/registry";

export const signedIn = { imagePullSecrets: [{ name: "login" }] };

export const web = (image: string, name = "web", spec: object = signedIn) =>
  deployment(name, {}, { template: pod(name, { image }, spec) });

export const imageOf = async (app: TestEnvironment, label = "deployment/web") =>
  (await app.get(label)).spec.template.spec.containers[0].image;

/** Deploys the environment's stored revision. */
export const again = (app: TestEnvironment, request: DeployRequest) =>
  run(app.context, { type: "deploy", request: { name: app.name, ...request } }, "applied");

export async function untilWaiting(app: TestEnvironment, source: object[], rest: DeployRequest, more?: DeployOptions) {
  const request = app.request(source, { waitForImage: "15m", ...more }, rest);
  const started = await begin(app.context, { type: "deploy", request });
  await Promise.race([started.waiting, started.until("applied").then(() => Promise.reject(new Error("No wait")))]);
  return started;
}

/** One registry for a file's tests. Each environment gets a repository of its own name in it. */
export function useRegistry(authentication: "basic" | "token") {
  let registry: TestRegistry;
  beforeAll(async () => void (hasRegistry && (registry = await startRegistry(authentication))));
  afterAll(() => registry?.stop());
  return ({ name }: { name: string }) => ({
    registry,
    login: pullSecret("login", [registry.host]),
    tagged: (tag: string) => `${registry.host}/${name}:${tag}`,
    /** Gives the image with its digest. */
    push: async (tag: string) => `${registry.host}/${name}:${tag}@${await registry.push(`${name}:${tag}`)}`,
  });
}
