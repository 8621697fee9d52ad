import { isAbsolute } from "node:path";
import { z } from "zod";
import { isAddress } from "@/lib/manifests/addresses";
import type { ProjectHelm } from "@/lib/manifests/helm/load";
import { reportIssue, Flag, listOf, section, textThat, unquotedTextThat, Variable } from "./fields";

export const AllowedAddress = unquotedTextThat(
  isAddress,
  "is not an address, or has a password in it",
  "Write it with https://, http://, oci:// or ssh://, such as https://github.com/acme. All that is below it is allowed.",
);

const Repository = section(
  {
    url: unquotedTextThat(
      (text) => /^(https?|oci):\/\/[^@?#]*$/.test(text) && isAddress(text),
      "is not a chart repository's address, or has credentials in it",
      "Write https://charts.example.com or oci://registry.example.com/charts. Credentials go in username and passwordEnv.",
    ),
    name: z.string().optional().describe("For a dependency whose repository is @name."),
    username: z.string().optional(),
    usernameEnv: Variable.optional(),
    passwordEnv: Variable.optional(),
    passwordFile: textThat((text) => text.trim() !== "", "a path", "Name the file that holds the password.")
      .optional()
      .describe("A file with the password, from this file's folder. It is read at each use."),
    plainHttp: Flag.optional().describe("For an OCI registry without TLS."),
  },
  { password: "Put it in an environment variable, and name that variable in passwordEnv." },
).superRefine(({ username, usernameEnv, passwordEnv, passwordFile }, context) => {
  if (passwordEnv !== undefined && passwordFile !== undefined)
    reportIssue(context, [], "has both passwordEnv and passwordFile", { fix: "Remove one of them." });
  if (((username ?? usernameEnv) === undefined) === ((passwordEnv ?? passwordFile) === undefined)) return;
  reportIssue(context, [], "needs both a user and a password, or neither", {
    fix: "Give passwordEnv or passwordFile, and username or usernameEnv.",
  });
});

const ValuesFile = textThat(
  (text) => text !== "" && !isAbsolute(text),
  "a relative path",
  "Write it from the chart's folder, such as review.yaml.",
);

export const HelmConfig: z.ZodType<ProjectHelm> = section({
  valuesFiles: listOf(ValuesFile)
    .default([])
    .describe("Values files, looked for in the chart's folder, the repository's top, and beside offshoot.yaml."),
  values: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("Values that win over the files'. They take variables such as ${COMMIT}."),
  repositories: z
    .array(z.preprocess((item) => (typeof item === "string" ? { url: item } : item), Repository))
    .default([])
    .describe("The https:// or oci:// repositories that dependencies may come from, with their logins."),
});
