import { it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMapText } from "@/test/support/manifests";
import { configMap } from "@/test/support/objects";
import { deploy, site } from "./site";

it("50 launches at once wait their turn, and all finish", async (test) => {
  const at = await site(test);
  const { client } = await at.server();
  let queued = 0;
  const onProgress = ({ type }: { type: string }) => void (type === "queued" && queued++);
  const names = Array.from({ length: 50 }, () => uniqueName());
  const results = await Promise.all(
    names.map((name) => client.run(deploy(name, [configMap(name)]), { wait: "ready", onProgress })),
  );
  test.expect(results.map(({ status }) => status)).toEqual(names.map(() => "ready"));
  test.expect(queued).toBeGreaterThan(0);
  test.expect([(await at.live()).length, (await at.stored()).leases]).toEqual([50, []]);
});

it("a server with 256 MB of heap refuses input past each limit, and goes on serving", async (test) => {
  const at = await site(test);
  const { api, client } = await at.server(undefined, { NODE_OPTIONS: "--max-old-space-size=256" });
  const mebibyte = "x".repeat(2 ** 20);
  const aliases = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
  const inputs: [string, string][] = [
    ["2,000 objects", Array.from({ length: 100_000 }, (_, n) => configMapText(`c${n}`)).join("\n---\n")],
    ["16 MiB", configMapText("a", `x: ${mebibyte.repeat(17)}`)],
    ["16 MiB", configMapText("a", `x: &x ${mebibyte}\nall: [${Array(5000).fill("*x")}]`)],
    ["100 levels", "[".repeat(15_000_000)],
    ["100 levels", "- ".repeat(100_000)],
    ["aliases", configMapText("a", `l0: &l0 x\n${aliases.join("\n")}`)],
    ["400,000 tokens", configMapText("a", `x: [${"a,".repeat(7_000_000)}]`)],
    [
      "2,000,000 tokens",
      Array(20)
        .fill(configMapText("a", `x: [${"1,".repeat(190_000)}]`))
        .join("\n---\n"),
    ],
    ["25 MiB", mebibyte.repeat(26)],
  ];
  for (const [limit, text] of inputs) {
    const response = await api("POST", "/deploys", {
      name: "large",
      project: "shared",
      files: [{ path: "app.yaml", text }],
    });
    test
      .expect([Math.floor(response.status / 100), await response.text()])
      .toEqual([4, test.expect.stringContaining(limit)]);
  }
  test.expect((await client.run(deploy("small", [configMap("small")]), { wait: "ready" })).status).toBe("ready");
});

it("a damaged record and a newer one are never written, and what they own is never removed", async (test) => {
  const at = await site(test);
  const engine = await at.engine();
  const here = (...args: string[]) => kubectl(["-n", at.control, ...args]);
  const harms = { newer: { format: "3" }, garbled: { record: "{" }, emptied: { inventory: "null" }, swapped: {} };
  const names = Object.keys(harms);
  for (const name of names) {
    const command = deploy(name, [configMap(name)]);
    if (command.type === "deploy") command.request.ttl = "1ms";
    await engine.run(command, { wait: "applied" });
  }
  harms.swapped = { record: await here("get", "configmap/offshoot-env-newer", "-o", "jsonpath={.data.record}") };
  for (const [name, data] of Object.entries(harms))
    await here("patch", `configmap/offshoot-env-${name}`, "-p", JSON.stringify({ data }));
  const versions = () =>
    here(
      "get",
      "configmaps,secrets",
      "-l",
      "offshoot.dev/holds in (record,revision)",
      "-o",
      "jsonpath={.items[*].metadata.resourceVersion}",
    );
  const before = await versions();
  test.expect(before.split(" ")).toHaveLength(8);

  const { client } = await at.server();
  for (const name of names) {
    const code = name === "newer" ? "newer-record" : "damaged-record";
    for (const command of [
      deploy(name, [configMap("other")]),
      { type: "teardown", name },
      { type: "sleep", name },
    ] as const)
      await test.expect(client.run(command, { wait: "applied" })).rejects.toMatchObject({ code });
    await test.expect(client.hold(name, { reason: "Mine" })).rejects.toMatchObject({ code });
    test.expect(await client.status(name)).toMatchObject({ status: "failed", problems: [{ code }] });
  }
  await test
    .expect(client.run(deploy("rival", [configMap("newer")], { adopt: true }), { wait: "applied" }))
    .rejects.toThrow();
  test.expect((await client.expiryPass({})).items).toEqual([]);
  await eventually(async () =>
    test.expect((await client.list({})).items.map(({ name }) => name).sort()).toEqual(names.toSorted()),
  );
  test.expect([await versions(), (await at.live()).length]).toEqual([before, 4]);
});
