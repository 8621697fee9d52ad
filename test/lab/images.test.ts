import { expect, it } from "vitest";
import { eventually, kubectl } from "@/test/support/kubectl";
import { openPage } from "./support/browser";
import { giteaRepository } from "./support/gitea";
import { pushImage, site } from "./support/registry";
import { projectOn, serveInLab, shows } from "./support/server";

it("a moving tag serves the old image until the new one is pushed, and a rollback brings the old one back", async () => {
  await pushImage("moving", "main", "One");
  const repository = await giteaRepository(site("moving", "${BRANCH_SLUG}"));
  const project = repository.name;
  const config = { projects: { [project]: projectOn(repository, { waitForImage: "10m" }) } };
  const server = await serveInLab(config, { FORGE_TOKEN: repository.token });
  const deploy = (request: object) => server.json("POST", "/deploys?wait=ready", request);
  const { url, environment: name } = await deploy({ project, branch: "main" });
  await shows(url, "One");
  const pods = () => kubectl(["-n", name, "get", "pods", "-o", "name"]);
  const first = await pods();
  expect(await deploy({ name, options: { redeploy: true } })).toMatchObject({ status: "ready", revision: 1 });

  const commit = repository.push("main");
  const deploying = deploy({ name });
  await eventually(async () => expect((await server.json("GET", `/environments/${name}`)).status).toBe("waiting"));
  await shows(url, "One");
  expect(await pods()).toBe(first);
  await pushImage("moving", "main", "Two");
  expect(await deploying).toMatchObject({ status: "ready", commit });
  await shows(url, "Two");

  const warnings = [{ code: "image-may-be-old" }];
  expect(await deploy({ name, rollback: true })).toMatchObject({ status: "ready", warnings });
  await shows(url, "One");

  const page = await openPage();
  await page.goto(server.link);
  await page.goto(`${server.origin}/environments/${name}/preview?redeploy=true`);
  await page.getByText("Only the image of web has changed.").waitFor();
  await page.getByRole("button", { name: /^(Deploy|Redeploy|Apply)/ }).click();
  await shows(url, "Two");
});
