const secret = "The value of the server’s variable that `webhookSecretEnv` names";

/** What each forge calls things, and what its form for a webhook needs. */
export const forgeWords = {
  gitlab: {
    name: "GitLab",
    noun: "merge request",
    fields: {
      Where: "In the project, Settings › Webhooks › Add new webhook",
      "Secret token": secret,
      Trigger: "Push events, Merge request events and Pipeline events",
    },
  },
  github: {
    name: "GitHub",
    noun: "pull request",
    fields: {
      Where: "In the repository, Settings › Webhooks › Add webhook",
      "Content type": "`application/json`",
      Secret: secret,
      Events: "Pushes, Pull requests, Branch or tag deletion, Check suites, Statuses and Workflow runs",
    },
  },
  gitea: {
    name: "Gitea",
    noun: "pull request",
    fields: {
      Where: "In the repository, Settings › Webhooks › Add Webhook › Gitea or Forgejo",
      Secret: secret,
      Events: "Push, Delete, Statuses, Pull Request, Pull Request Labeled and Pull Request Synchronized",
    },
  },
  git: { name: "Git", noun: "request", fields: {} },
};

/** The form's fields as lines for a terminal. */
export function webhookForm(type: keyof typeof forgeWords, address: string, secretWords: string): string[] {
  const fields = Object.entries({ Where: "", Address: address, ...forgeWords[type].fields });
  return fields.map(([name, value]) => `${name}: ${value === secret ? secretWords : value}`);
}
