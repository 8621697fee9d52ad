import { expect, test } from "vitest";
import { load, refusal } from "./fixtures";

const project = (more: string) => `projects: {shop: {source: {git: "https://git.example.com/acme/shop.git"${more}}}`;
const places = {
  webhookEnv: (name: string) => `${project("}")}\nexpiry: {webhookEnv: ${name}}`,
  defaultEnv: (name: string) => project(`}, parameters: {KEY: {type: secret, defaultEnv: ${name}}}`),
  tokenEnv: (name: string) => project(`, tokenEnv: ${name}}`),
};

test.each(Object.entries(places))(
  "%s takes a name, and refuses a pasted token without quoting it",
  async (key, file) => {
    for (const name of ["SHOP_TOKEN", "s3_key", "OFFSHOOT_K8S_CLUSTER2_WEBHOOKSECRETFORPRODUCTION2"])
      expect((await load(file(name))).all()).toHaveLength(1);
    for (const token of ["ghp_abc", "gto_abc", "sk_live_abc", "a1".repeat(20)]) {
      const { problems } = await refusal(load(file(token)));
      expect(problems).toMatchObject([{ field: expect.stringContaining(key) }]);
      expect(JSON.stringify(problems)).not.toContain(token);
    }
  },
);
