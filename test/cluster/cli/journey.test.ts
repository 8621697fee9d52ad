import { describe, it } from "vitest";
import { listAll } from "@/lib/cli/list-all";
import { directOffshoot } from "@/lib/service/offshoot";
import { openInstallation } from "@/lib/service/installation";
import { Store } from "@/lib/store/store";
import { eventually, kubectl } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";
import { configMap, deployment, documents, user } from "./harness";

const valueOf = (namespace: string, name = "settings") =>
  kubectl(["-n", namespace, "get", "configmap", name, "-o", "jsonpath={.data.key}"]);

describe.concurrent("the command line", { timeout: 480_000 }, () => {
  it.for(["on the cluster", "through a server"])(
    "takes an environment from launch to teardown %s",
    async (way, context) => {
      const { expect } = context;
      const { name, control, env, write, run, json } = user(context);
      const config = write("offshoot.yaml", "projects: {shop: {source: {directory: .}, manifests: app.yaml}}");
      if (way === "through a server") {
        const server = await startServer({ config, env: { OFFSHOOT_NAMESPACE: control } });
        context.onTestFinished(async () => void (await server.stop()));
        Object.assign(env, { OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token, KUBECONFIG: "none" });
      }
      const target = [name, "--project", "shop", "--branch", "main", "-f", "app.yaml"];
      write("app.yaml", documents(deployment("web"), configMap("settings", { key: "${WORD}" }), configMap("old")));
      env.WORD = "first";
      const launch = await run(0, ["deploy", ...target, "--set", "WORD", "--label", "team=qa"]);
      expect(launch.stdout).toMatch(/\+ create +Deployment\/web.*is ready at revision 1/s);
      expect(launch.stdout + launch.stderr).not.toContain("\x1b");
      expect(await valueOf(name)).toBe("first");
      expect(await json(0, ["list", "-l", "team=qa"])).toMatchObject({
        items: [{ name, status: "ready" }],
        total: 1,
        next: null,
      });
      expect((await run(0, ["logs", name, "deploy/web"])).stdout).toMatch(/^web-\S+\/app \S/);

      write("app.yaml", documents(deployment("web"), configMap("settings", { key: "second" })));
      const { stdout: shown } = await run(0, ["plan", ...target]);
      expect(shown).toMatch(/- delete +ConfigMap\/old.*data\.key\n +- first\n +\+ second/s);
      const digest = /--plan (\S+)/.exec(shown)![1]!;
      const stale = await json(2, ["deploy", ...target, "--plan", "sha256:0"]);
      expect(stale).toMatchObject({ digest, error: { code: "stale-plan" }, blockers: [{ code: "stale-plan" }] });
      expect(await json(0, ["deploy", ...target, "--plan", digest, "--no-wait"])).toMatchObject({
        revision: 2,
        problems: [],
      });
      expect((await run(0, ["compare", name])).stdout).toMatch(/- first\n +\+ second/);

      await kubectl(["-n", name, "patch", "configmap", "settings", "-p", '{"data":{"key":"by-hand"}}']);
      const { stdout: drift } = await run(0, ["drift", name]);
      expect(drift).toMatch(/changed by kubectl-patch.*\+ by-hand/s);
      await run(0, [.../offshoot (.*)/.exec(drift)![1]!.split(" "), "--no-wait"]);
      expect(await valueOf(name)).toBe("second");
      await run(0, ["rollback", name, "--to", "1", "--no-wait"]);
      expect(await valueOf(name)).toBe("first");
      expect((await run(0, ["history", name])).stdout).toMatch(/\(current\).*Rollback to 1/);

      await run(0, ["restart", name, "web"]);
      expect(await kubectl(["-n", name, "get", "deployment", "web", "-o", "json"])).toContain("restartedAt");
      expect(await json(0, ["redeploy", name])).toMatchObject({ status: "ready" });
      expect((await run(0, ["status", name])).stdout).toMatch(/Workloads\n +Deployment\/web/);

      expect((await json(2, ["teardown", name, "misspelt", "--yes"])).error.message).toContain("misspelt");
      expect(await valueOf(name)).toBe("first");
      const gone = await json(0, ["teardown", name, "misspelt", "--yes", "--ignore-not-found"]);
      expect(gone.items).toMatchObject([{ environment: name, status: "deleted" }]);
      expect(await kubectl(["get", "namespace", name, "--ignore-not-found"])).toBe("");
    },
  );

  it("exits with 1 when a rollout fails, and gives the cause, the line and the fix", async (context) => {
    const { name, write, run } = user(context);
    write("auth.yaml", documents(deployment("auth", { envFrom: [{ secretRef: { name: "jwt-secret" } }] })));
    const said = /✕ .*jwt-secret.*\n +auth\.yaml:1 .*Fix: /s;
    context.expect((await run(1, ["deploy", "-f", "auth.yaml", name])).stdout).toMatch(said);
    context.expect((await run(0, ["status", name])).stdout).toMatch(said);
  });

  it("says what Ctrl-C left, and lets the next deploy go ahead", async (context) => {
    const { name, control, write, start, json } = user(context);
    const paused: any = deployment("web");
    paused.spec.template.spec.nodeSelector = { "no-such": "node" };
    write("app.yaml", documents(paused));
    const { child, output, ended } = start("deploy", name, "-f", "app.yaml", "--no-fail-fast", "-o", "json");
    await eventually(() => context.expect(output.stderr).toContain("Deployment/web 0/1"));
    child.kill("SIGINT");
    const { code, stdout } = await ended;
    context.expect(code).toBe(130);
    context
      .expect(JSON.parse(stdout).error.message)
      .toBe(`Interrupted. Everything is applied, and ${name} goes on rolling out.`);
    context.expect(await kubectl(["-n", control, "get", "leases", "-o", "jsonpath={..holderIdentity}"])).toBe("");
    await json(0, ["deploy", name, "-f", "-"], documents(deployment("web")));
  });

  it("prints a large document whole, spells out escapes, and finishes a deploy that nobody reads", async (context) => {
    const { name, write, start, run, json } = user(context);
    const large = "0123456789\n".repeat(20_000);
    write("app.yaml", documents(configMap("settings", { key: large })));
    const { child, ended } = start("deploy", name, "-f", "app.yaml");
    child.stdout.destroy();
    child.stderr.destroy();
    context.expect((await ended).code).toBe(0);
    write("app.yaml", documents(configMap("settings", { key: `${large}\x1b[2J\n` })));
    const { changes } = await json(0, ["plan", name, "-f", "app.yaml"]);
    context.expect(changes.flatMap(({ fields }: any) => fields)).toMatchObject([{ after: `${large}\x1b[2J\n` }]);
    context.expect((await run(0, ["plan", name, "-f", "app.yaml"])).stdout).toContain("+ \\x1b[2J\n");
  });

  it("lists every page, and tears down several environments at once", async (context) => {
    const { name, control, json } = user(context);
    const names = ["a", "b", "c"].map((letter) => `${name}-${letter}`);
    await kubectl(["create", "namespace", name]);
    await Promise.all(
      names.map((each) => json(0, ["deploy", each, "-n", name, "-f", "-"], documents(configMap(each)))),
    );

    const installation = await openInstallation();
    context.onTestFinished(() => installation.close());
    const store = new Store(installation.cluster, control);
    const offshoot = directOffshoot({ ...installation, store }, { name: "tester" }, context.signal);
    context.expect((await listAll(offshoot, { sort: "name" }, 2)).map((item) => item.name)).toEqual(names);

    const { items } = await json(0, ["teardown", ...names, "--yes"]);
    context.expect(items).toMatchObject(names.map((environment) => ({ environment, status: "deleted" })));
    context.expect((await json(0, ["list"])).total).toBe(0);
  });

  // util-linux's `script` provides the terminal.
  it.runIf(process.platform === "linux")("asks on a terminal, and does only what was confirmed", async (context) => {
    const { expect } = context;
    const { name, write, json, answering } = user(context);
    const deploy = ["deploy", name, "-f", "app.yaml", "--no-wait"];
    write("app.yaml", documents(configMap("settings", { key: "first" }, { immutable: true })));
    await json(0, deploy);
    write("app.yaml", documents(configMap("settings", { key: "second" }, { immutable: true })));
    expect((await json(2, deploy)).blockers[0].fix).toContain("--replace");
    expect(await answering("", deploy)).toMatchObject({
      code: 2,
      screen: expect.stringContaining("replace ConfigMap/settings?"),
    });
    expect(await valueOf(name)).toBe("first");
    expect(await answering("y", deploy)).toMatchObject({ code: 0 });
    expect(await valueOf(name)).toBe("second");
    expect(await answering("yes", ["rollback", name])).toMatchObject({ code: 0 });
    expect(await valueOf(name)).toBe("first");

    write("app.yaml", documents(configMap("newer")));
    expect(await answering("y", ["teardown", name], () => json(0, deploy))).toMatchObject({ code: 2 });
    expect(await valueOf(name, "newer")).toBe("value");
    expect(await answering("y", ["teardown", name, "--no-wait"])).toMatchObject({ code: 0 });
  });
});
