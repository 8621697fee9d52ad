import { expect, it } from "vitest";
import { openPage } from "./support/browser";
import { giteaRepository } from "./support/gitea";
import { pushImage, site } from "./support/registry";
import { projectOn, serveInLab, shows } from "./support/server";

it("a branch on the forge runs its image from a private registry, at the address that the dashboard links to", async () => {
  await pushImage("ingress", "1", "Hello");
  const repository = await giteaRepository(site("ingress", "1"));
  const project = repository.name;
  const server = await serveInLab(
    { projects: { [project]: projectOn(repository) } },
    { FORGE_TOKEN: repository.token },
  );
  const { status, url, environment } = await server.json("POST", "/deploys?wait=ready", { project, branch: "main" });
  expect(status).toBe("ready");
  await shows(url, "Hello");

  const page = await openPage();
  await page.goto(server.link);
  await page.goto(`${server.origin}/environments/${environment}`);
  await page.getByRole("status", { name: "Status" }).getByText("Ready").waitFor();
  const opened = page.waitForEvent("popup");
  await page.locator(`a[href*="/go/${environment}"]`).first().click();
  await (await opened).getByText("Hello").waitFor();
});
