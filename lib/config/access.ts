import type { z } from "zod";
import { Duration, parseDuration } from "@/lib/model/duration";
import { reportIssue, Flag, listOf, NonBlank, oneOf, section, textThat, Variable } from "./fields";
import { WebAddress } from "./forge";

const Word = NonBlank.trim();

const Email = textThat(
  (text) => /^[^\s@*]+@[^\s@*]+$/.test(text),
  "an e-mail address",
  "Write it like developer@example.com. For everybody at a domain, use `domains`.",
).toLowerCase();

const Domain = textThat(
  (text) => /^@?[a-z0-9-]+(\.[a-z0-9-]+)*$/i.test(text),
  "a domain",
  "Write it like example.com. There are no wildcards: list each subdomain.",
).transform((text) => text.replace("@", "").toLowerCase());

const Holders = section({
  groups: listOf(Word).default([]),
  emails: listOf(Email).default([]),
  domains: listOf(Domain).default([]),
}).optional();

/** Who has which role: at the top of the file in every project, and under a project in that one. */
export const RolesConfig = section({ viewer: Holders, developer: Holders, operator: Holders, admin: Holders });
export type RolesConfig = z.output<typeof RolesConfig>;

const usualAddress = { oidc: undefined, gitlab: "https://gitlab.com", github: "https://github.com" };
const usualName = { oidc: "single sign-on", gitlab: "GitLab", github: "GitHub" };

/** The identity provider. There is one, so that a group's or a person's name cannot mean two things. */
export const SignInConfig = section(
  {
    type: oneOf("oidc", "gitlab", "github").describe("The kind of provider."),
    url: WebAddress.optional().describe("The issuer, or the address of GitLab or GitHub."),
    name: Word.optional().describe("What the button says after “Sign in with”."),
    clientId: Word,
    clientSecretEnv: Variable.describe("The variable with the client's secret."),
    scopes: listOf(Word)
      .optional()
      .describe("For oidc. By default email, profile and, if the client may have it, groups."),
    groupsClaim: Word.optional().describe("For oidc: a name, or a path such as realm_access.roles. By default groups."),
    usernameClaim: Word.optional().describe(
      "For oidc: the claim with the user name on the forge. Only if nobody can choose their own.",
    ),
    trustEmails: Flag.optional().describe(
      "For oidc: takes an address without email_verified. Only if nobody can choose their own.",
    ),
    session: textThat(
      (text) => Duration.safeParse(text).success && parseDuration(text) >= 1000 && parseDuration(text) <= 30 * 864e5,
      "a duration of up to 30d",
      "Write a number and a unit, such as 8h or 7d.",
    )
      .default("12h")
      .describe("How long a sign-in lasts, up to 30d. By default 12h. Groups are read only at sign-in."),
  },
  {
    issuer: "Write it as `url`.",
    clientSecret: "Put the secret in an environment variable, and name that variable in clientSecretEnv.",
  },
).transform((written, context) => {
  const { type, scopes, groupsClaim, usernameClaim, trustEmails } = written;
  const url = written.url ?? usualAddress[type];
  if (url === undefined)
    reportIssue(context, [], "needs the provider's issuer", { fix: "Add it like url: https://login.example.com." });
  for (const [key, value] of Object.entries({ scopes, groupsClaim, usernameClaim, trustEmails }))
    if (type !== "oidc" && value !== undefined)
      reportIssue(context, [key], "is only used with type: oidc", { fix: "Remove it." });
  const plain = (url ?? "").replace(/(\/\.well-known\/openid-configuration)?\/*$/, "");
  return { ...written, url: plain, name: written.name ?? usualName[type] };
});
export type SignInConfig = z.output<typeof SignInConfig>;
