import { expect, test } from "vitest";
import { kubectl } from "@/test/support/kubectl";
import { deployment, documents, user } from "../cli/harness";

test("sleep and wake work from the command line, with no server", async (testing) => {
  const { name, run, json } = user(testing);
  const replicas = () => kubectl(["-n", name, "get", "deployment/web", "-o", "jsonpath={.spec.replicas}"]);
  await run(0, ["deploy", name, "-f", "-", "--no-wait"], documents(deployment("web")));

  expect((await run(0, ["sleep", name])).stdout).toContain(`${name} is asleep`);
  expect(await replicas()).toBe("0");
  expect(await json(0, ["wake", name, "--reason", "A demo"])).toMatchObject({
    status: "ready",
    operation: { type: "wake", reason: "A demo" },
  });
  expect(await replicas()).toBe("1");
  expect((await run(2, ["wake", "nothing"])).stderr).toContain("There is no environment named nothing");
});
