import { resolve } from "node:path";
import { checkProvider } from "@/lib/access/provider";
import { chatWebhookAddress } from "@/lib/controllers/notices";
import { isMap } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import type { Check, Configuration } from "@/lib/model/setup";
import { count, enumerate } from "@/lib/model/text";
import type { SignInConfig } from "@/lib/config/access";
import type { Projects } from "@/lib/config/projects";
import { projectRules } from "@/lib/config/rules";
import { siteOf } from "@/lib/service/site";
import { publicAddress } from "@/lib/controllers/branches/addresses";
import { check, failed, warned } from "./check";

export function describeConfiguration(projects: Projects): Configuration {
  return {
    file: projects.file === undefined ? null : resolve(projects.file),
    loadedAt: new Date(projects.loadedAt).toISOString(),
    problems: projects.error ? problemsOf(projects.error) : [],
    projects: projects.all().map((project) => projectRules(projects.settings, project)),
  };
}

/** Every key that ends in `Env` names a variable. It must be given no map of the user's own keys, such as labels. */
function variablesIn(value: unknown, path: string[]): { name: string; key: string }[] {
  if (typeof value === "string") return path.at(-1)?.endsWith("Env") ? [{ name: value, key: path.join(".") }] : [];
  if (!isMap(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => variablesIn(item, [...path, key]));
}

function checkVariables(projects: Projects): Promise<Check> {
  const { expiry, signIn } = projects.settings;
  const named = [
    ...variablesIn({ expiry, signIn }, []),
    ...projects
      .all()
      .flatMap(({ name, source, forge, helm, parameters }) =>
        variablesIn({ source, forge, parameters, helm: { repositories: helm?.repositories } }, ["projects", name]),
      ),
  ];
  return check("configuration", "Variables", () => {
    const names = [...new Set(named.map(({ name }) => name))];
    const unset = names.filter((name) => !process.env[name]?.trim());
    if (unset.length > 0) {
      return failed(
        ...unset.map((name) => ({
          code: "unset-variable",
          message: `${name} is not set. It is named in ${enumerate(named.flatMap((each) => (each.name === name ? each.key : [])))}.`,
          fix: "Set it where Offshoot runs, and start a server again. With the Helm chart, add it to the Secret in `secretName`.",
        })),
      );
    }
    publicAddress();
    chatWebhookAddress({ projects });
    return names.length > 0 ? `${enumerate(names)} ${names.length > 1 ? "are" : "is"} set.` : "The file names none.";
  });
}

function checkSignIn(projects: Projects, signIn: SignInConfig): Promise<Check> {
  return check("configuration", "Sign-in", async () => {
    const { origin } = siteOf(signIn);
    const callback = `${origin ?? "http://127.0.0.1:3000"}/api/auth/callback/${signIn.type}`;
    await checkProvider(signIn, callback);
    const holders = [projects.settings, ...projects.all()].flatMap(({ roles }) => Object.values(roles ?? {}));
    if (!holders.some((holder) => Object.values(holder ?? {}).flat().length > 0)) {
      const message = "Nobody has a role, and an account at the provider grants nothing by itself.";
      return warned({
        code: "no-roles",
        message,
        fix: "Add `roles: {admin: {emails: [YOUR ADDRESS]}}` to offshoot.yaml.",
      });
    }
    return `People sign in at ${signIn.url}, which must have the redirect URI ${callback}${origin ? "" : ", or that path under the server's address"}.`;
  });
}

export function checkConfiguration(projects: Projects): Promise<Check>[] {
  const { file, problems, projects: all } = describeConfiguration(projects);
  const fileCheck = check("configuration", "offshoot.yaml", () => {
    if (problems.length > 0) return failed(...problems);
    if (all.length > 0)
      return `${file} has ${count(all.length, "project")}: ${enumerate(all.map(({ name }) => name))}.`;
    return warned({
      code: "no-projects",
      message: `${file ? `${file} has no project` : "There is none here"}, so only \`offshoot deploy -f\` can deploy.`,
      fix: "Run `offshoot init` in your application's repository, or name a file with --config.",
    });
  });
  if (all.length === 0 && problems.length > 0) return [fileCheck];
  const { signIn } = projects.settings;
  return [fileCheck, checkVariables(projects), ...(signIn ? [checkSignIn(projects, signIn)] : [])];
}
