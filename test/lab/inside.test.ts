import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, it } from "vitest";
import { checkScreen } from "@/test/browser/check-screen";
import { cli } from "@/test/support/demo";
import { eventually } from "@/test/support/kubectl";
import { openPage } from "./support/browser";
import { insideSite, startCli } from "./support/inside";

const md5 = (bytes: Buffer) => createHash("md5").update(bytes).digest("hex");

it("a command gets its input, a terminal and its exit code, and its output waits for a slow reader", async () => {
  const { server, name, config, through, direct } = await insideSite();
  const bytes = randomBytes(8_000_000);
  // This fits into the buffers on its way, so the command ends long before anybody reads it.
  const script = "for i in $(seq 9); do head -c 1000000 /www/big; done";
  const dumps = [[], ["-i"]].map((flags) =>
    startCli(direct, ["exec", name, "web", ...flags, "--", "sh", "-c", script]),
  );
  for (const { child } of dumps) child.stdin.end();
  for (const env of [through(), direct]) {
    const exec = (...args: string[]) => startCli(env, ["exec", name, ...args]);
    const failing = await exec("web", "--", "sh", "-c", "echo $0 $1; echo err >&2; exit 3", "-o", "json").ended();
    expect.soft(failing).toMatchObject({ code: 3, stdout: "-o json\n", stderr: "err\n" });
    const echoed = await exec("deployment/web", "-i", "--", "cat").ended(bytes);
    expect.soft([echoed.code, echoed.stderr, md5(echoed.bytes)]).toEqual([0, "", md5(bytes)]);
    // This one closes its output, and the next leaves its input unread.
    const saved = await exec("web", "-i", "--", "dd", "of=/saved").ended(bytes);
    const unread = await exec("web", "-i", "--", "sh", "-c", "md5sum </saved; rm /saved; exit 4").ended(bytes);
    expect.soft([saved.code, unread.code, unread.stdout, unread.stderr]).toEqual([0, 4, `${md5(bytes)}  -\n`, ""]);
    expect.soft((await exec("web", "-c", "bare").ended("")).stderr).toContain("container bare has no shell");
    expect.soft((await exec("web", "--", "pg_dump").ended()).stderr).toContain('has no program "pg_dump"');

    // The writer stands still long before its end while nobody reads, and then all of it arrives.
    const slow = exec(
      "web",
      "--",
      "sh",
      "-c",
      "for i in $(seq 100); do echo $i >/count; head -c 1000000 /www/big; done",
    );
    await once(slow.child.stdout, "readable");
    let last = "";
    await eventually(async () => {
      const before = last;
      last = (await exec("web", "--", "cat", "/count").ended()).stdout;
      expect(last).toBe(before);
    });
    expect.soft(Number(last)).toBeLessThan(100);
    const { code, stderr, bytes: all } = await slow.ended();
    expect.soft([code, stderr, all.length]).toEqual([0, "", 100_000_000]);
  }

  for (const dump of dumps) {
    const { code, stderr, bytes: all } = await dump.ended();
    expect.soft([code, stderr, all.length]).toEqual([0, "", 9_000_000]);
  }

  const shellless = await startCli(direct, ["exec", name, "web", "-c", "bare", "-i", "--", "/bin/md5sum"]).ended(bytes);
  expect.soft([shellless.code, shellless.stdout]).toEqual([0, `${md5(bytes)}  -\n`]);

  const command = `stty rows 31 cols 97; exec '${process.execPath}' '${cli}' exec ${name} web`;
  const terminal = spawn("script", ["-qec", command, "/dev/null"], { env: { ...process.env, ...through() } });
  let screen = "";
  terminal.stdout.on("data", (chunk) => (screen += chunk));
  await eventually(() => expect(screen).toContain("# "), 30_000);
  terminal.stdin.write("stty size; exit 7\r");
  expect((await once(terminal, "close"))[0]).toBe(7);
  expect(screen).toContain("31 97");

  const { items } = await server.json("GET", `/activity?environment=${name}&action=exec`);
  expect(items[0]).toMatchObject({ actor: "admin", detail: expect.stringMatching(/^Container web of web-[-\w]+$/) });

  async function waiting(env: Record<string, string>) {
    const session = startCli(env, ["exec", name, "web", "--", "sh", "-c", "echo in; sleep 999"]);
    await session.prints(/in/);
    return session;
  }
  const token = await server.json("POST", "/tokens", { name: "laptop", role: "developer" });
  const [revoked, switchedOff] = await Promise.all([waiting(through(token.secret)), waiting(through())]);
  await server.api("DELETE", `/tokens/${token.id}`);
  expect(await revoked.ended()).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
  writeFileSync(server.file, JSON.stringify({ projects: { shop: { ...config.projects.shop, exec: false } } }));
  expect((await switchedOff.ended()).stderr).toContain("switched off");
  writeFileSync(server.file, JSON.stringify(config));
  await eventually(async () => expect((await server.json("GET", "/overview")).projects[0].exec).toBeUndefined());
  const stopped = await waiting(through());
  expect(await server.stop()).toBe(0);
  expect((await stopped.ended()).stderr).toContain("server is stopping");
});

it("a forwarded port takes many connections, outlasts a redeploy, and is one entry in Activity", async () => {
  const { server, name, deploy, through, direct } = await insideSite();
  async function forward(env: Record<string, string>, ...args: string[]) {
    const session = startCli(env, ["port-forward", name, ...args, "-o", "json"]);
    const { ports } = JSON.parse(await session.prints(/}\n$/));
    return { ...session, ports: ports.map(({ local }: any) => local) as number[] };
  }
  const get = (port?: number, path = "") => fetch(`http://127.0.0.1:${port}/${path}`);
  const page = async (port?: number) => (await get(port)).text();
  const token = await server.json("POST", "/tokens", { name: "laptop", role: "developer" });
  const served = await forward(through(token.secret), "service/web", ":80", ":http", ":8080");
  const straight = await forward(direct, "deployment/web", ":site", ":7000", ":9");

  // An answer that nobody reads holds up no other connection.
  const unread = await get(served.ports[0], "big");
  const pages = await Promise.all(Array.from({ length: 60 }, (_, at) => page(served.ports[at % 3])));
  expect(new Set(pages)).toEqual(new Set(["one"]));
  const sum = await startCli(direct, ["exec", name, "web", "--", "md5sum", "/www/big"]).ended();
  expect(sum.stdout).toContain(md5(Buffer.from(await unread.arrayBuffer())));

  const bytes = randomBytes(3_000_000);
  const halfClosed = connect({ host: "127.0.0.1", port: straight.ports[1]!, allowHalfOpen: true }).end(bytes);
  expect(md5(await buffer(halfClosed))).toBe(md5(bytes));
  await expect(page(straight.ports[2])).rejects.toThrow();
  await eventually(() => expect(straight.stderr()).toMatch(/port 9 of web-.* connection refused/), 10_000);

  const redeployed = deploy("two");
  await eventually(async () => expect(await page(served.ports[0])).toBe("two"));
  await redeployed;
  expect(await page(straight.ports[0])).toBe("two");
  const { items } = await server.json("GET", `/activity?action=port-forward&actor=token:laptop`);
  expect(items.map(({ detail }: any) => detail)).toEqual(["Ports 80, http and 8080 of Service/web"]);
  await server.api("DELETE", `/tokens/${token.id}`);
  expect(await served.ended()).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
});

it("the page has a terminal for each container, which the keyboard can enter and leave", async () => {
  const { server, name } = await insideSite();
  const page = await openPage();
  page.setDefaultTimeout(20_000);
  const complaints: string[] = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await page.goto(server.link);
  await page.goto(`${server.origin}/environments/${name}?tab=objects`);
  await page.getByText(`offshoot port-forward ${name} deployment/web 8080`).waitFor();
  await checkScreen(page, "port-forward-command");
  await page.getByRole("tab", { name: "Terminal" }).click();
  const button = (label: string) => page.getByRole("button", { name: label, exact: true });
  const shows = (text: string | RegExp) => page.locator(".xterm-rows:visible").getByText(text).first().waitFor();
  const type = (line: string) => page.keyboard.type(`${line}\n`);
  await button("Open shell").press("Enter");
  await shows("#");
  await type("kept=$((6*7)); ls /; stty size | sed 's/^/wide /'");
  await shows(/wide \d+ 1\d\d/);
  await checkScreen(page, "terminal");
  await page.setViewportSize({ width: 600, height: 800 });
  await eventually(async () => {
    await type("stty size | sed 's/^/narrow /'");
    expect(await page.locator(".xterm-rows").innerText()).toMatch(/narrow \d+ \d\d\b/);
  }, 20_000);
  await page.setViewportSize({ width: 1280, height: 900 });

  await type("seq 300000; echo flood-$kept");
  await shows("flood-42");
  await page.keyboard.press("Shift+Tab");
  expect(await page.evaluate(() => document.activeElement?.textContent)).toBe("Close");
  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("tab", { name: "Terminal" }).click();
  await page.getByRole("textbox", { name: /^Shell in web/ }).focus();
  await type("exit $kept");
  await page.getByText("exit code 42").waitFor();

  await page.getByRole("button", { name: /^Container/ }).click();
  await page.getByRole("menuitemradio", { name: /^bare/ }).click();
  await button("Open shell").click();
  await page.getByText("The image of the container bare has no shell.").waitFor();
  await checkScreen(page, "terminal-no-shell");
  expect(complaints).toEqual([]);
});
