import { it } from "vitest";
import { eventually } from "@/test/support/kubectl";
import { secret } from "@/test/support/objects";
import { address, answering, shopUser } from "./app";

const checks = [{ path: "/healthz", status: 200, contains: "ok" }];

it.concurrent(
  "straight on the cluster, each deploy, wake and rollback is ready only once it answers",
  async (context) => {
    const { expect } = context;
    const app = await address(context, answering(500, "starting"));
    const me = shopUser(context, { url: `${app.origin}/\${ENVIRONMENT}/`, checks });

    const launch = me.start(...me.deploy);
    await eventually(() => expect(launch.output.stderr).toContain("The app answers 500"));
    launch.child.kill("SIGKILL");
    expect((await me.json(0, ["list"])).items).toMatchObject([{ status: "deploying" }]);
    app.answer = answering(200, "ok");
    expect((await me.run(0, ["status", me.name])).stdout).toMatch(/✓ ready[^]*✓ \/healthz answers 200/);
    expect(new Set(app.asked)).toEqual(new Set([`/${me.name}/healthz`]));

    await me.run(0, ["sleep", me.name]);
    app.answer = answering(200, "migrating");
    const wake = me.start("wake", me.name);
    await eventually(() => expect(wake.output.stderr).toContain('without "ok"'));
    app.answer = answering(200, "ok");
    expect(await wake.ended).toMatchObject({ code: 0, stderr: expect.stringContaining("✓ /healthz answers 200") });

    // The ingress controller serves the last revision once more.
    app.answer = (response) => ((app.answer = answering(502, "Bad Gateway")), response.end("ok"));
    me.manifests(secret("key", { key: "value" }));
    await me.run(0, [...me.deploy, "--no-wait"]);
    await eventually(async () => expect((await me.status()).problems).toMatchObject([{ code: "check-bad-gateway" }]));
    const rolledBack = await me.json(1, ["rollback", me.name, "--yes", "--timeout", "4s"]);
    expect(rolledBack).toMatchObject({ status: "failed", problems: [{ code: "check-bad-gateway" }] });
  },
);

it.concurrent(
  "a server asks no other address, reads a bounded answer, and quotes it without secrets",
  async (context) => {
    const { expect } = context;
    const other = await address(context, answering(200, "ok"));
    const app = await address(context, answering(302, "", { location: `${other.origin}/healthz` }));
    const me = shopUser(context, { url: app.origin, checks, parameters: { KEY: { type: "secret" } } });
    me.manifests(secret("database", { password: "a-database-password", key: "${KEY}" }));
    const first = await me.serve();
    const deploy = [...me.deploy, "--set", "KEY=a-secret-parameter"];

    for (const url of [other.origin, app.origin.replace("127.0.0.1", "localhost")])
      expect((await me.json(2, [...deploy, "--url", url])).blockers).toMatchObject([{ code: "check-address" }]);
    await me.run(0, [...deploy, "--no-wait"]);
    await eventually(() => expect(app.asked).toContain("/healthz"));
    expect(await me.json(1, [...deploy, "--timeout", "2s"])).toMatchObject({
      status: "failed",
      problems: [{ code: "check-redirect" }],
    });
    expect(other.asked).toEqual([]);

    app.answer = (response, { headers }) => {
      response
        .writeHead(500)
        .write(`\x1b[2J<b>a-secret-parameter a-database-password ${headers["x-offshoot-token"]}</b>`);
      const flood = () => response.write(Buffer.alloc(1 << 16, "x"), (error) => error ?? flood());
      flood();
    };
    await eventually(async () => expect((await me.status()).problems).toMatchObject([{ code: "check-failed" }]));
    const [{ message, evidence }] = (await me.status()).problems;
    expect(message).toBe(`The app answers 500 at ${app.origin}/healthz, and the check expects 200.`);
    expect(evidence).toEqual([expect.stringMatching(/^ \[2J<b>(\S+) \1 \1<\/b>x{200,300}…$/)]);

    await first.stop("SIGKILL");
    app.answer = (response, { url }) =>
      url === "/up" ? response.end("ok") : response.writeHead(307, { location: "/up" }).end();
    await me.serve();
    await eventually(async () => expect((await me.status()).status).toBe("ready"));
  },
);
