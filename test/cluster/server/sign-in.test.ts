import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startServer, type TestServer } from "@/test/support/server";
import { cookieFrom, makeProject, rawRequest } from "./fixture";

const project = makeProject();
let server: TestServer;
let cookie: string;

beforeAll(async () => {
  server = await startServer({ config: project.config, env: { OFFSHOOT_LOG_LEVEL: "debug", OFFSHOOT_PROXIES: "1" } });
  cookie = await cookieFrom(server.link);
});
afterAll(async () => {
  await server?.stop();
  project.remove();
});

const get = (path: string, headers: Record<string, string> = {}) =>
  fetch(server.origin + path, { headers, redirect: "manual" });
const leadsTo = (response: Response) => new URL(response.headers.get("location")!, server.origin).href;

describe("a caller who is not signed in", () => {
  test("is refused by every route of the OpenAPI document", async () => {
    const { paths } = await (await server.api("GET", "/openapi.json")).json();
    const routes = Object.entries<object>(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/{\w+}/g, "shop")] as const),
    );
    expect(routes).toContainEqual(["DELETE", "/environments/shop"]);
    const strangers: Record<string, string>[] = [
      {},
      { authorization: "Bearer" },
      { authorization: `Bearer ${server.token}x` },
      { authorization: `Basic ${server.token}` },
      { cookie: `${cookie.split("=")[0]}=made-up` },
      { cookie, authorization: "Bearer wrong" },
    ];
    // A command line that is signing in has only its code to show.
    const guarded = routes.filter(([, path]) => path !== "/login-tokens");
    for (const [position, [method, path]] of [...guarded, ["GET", "/no-such-route"], ["PUT", "/plans"]].entries()) {
      for (const credentials of strangers) {
        // From one address, the failures would soon be refused for their number.
        const headers = { ...credentials, "x-forwarded-for": `192.0.2.${position}` };
        const response = await fetch(`${server.origin}/api/v1${path}`, { method, headers });
        expect(response.status, `${method} ${path} with ${Object.keys(headers)}`).toBe(401);
        expect(response.headers.get("www-authenticate")).toMatch(/^Bearer/);
        expect((await response.json()).fix).toContain(path!.startsWith("/webhooks/") ? "secret" : "link");
      }
    }
  });

  test("is sent from every page to the sign-in page, which remembers where they were going", async () => {
    const pages = readdirSync("app", { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith("page.tsx") && !file.startsWith("sign-in"))
      .map((file) => `/${file.replace(/\([^)]*\)\/|\/?page\.tsx$/g, "").replace(/\[[^/]*\]/g, "shop")}`);
    expect(pages).toContain("/environments/shop");
    for (const page of pages) {
      const target = new URL(leadsTo(await get(`${page}?tab=logs`)));
      expect(target.origin + target.pathname).toBe(`${server.origin}/sign-in`);
      expect(target.searchParams.get("callbackUrl")).toBe(`${page}?tab=logs`);
    }
    expect((await get("/sign-in")).status).toBe(200);
  });

  test("can still ask whether the server is alive and ready", async () => {
    expect([(await get("/healthz")).status, (await get("/readyz")).status]).toEqual([200, 200]);
  });
});

describe("the printed link", () => {
  test.each(["127.0.0.1", "localhost"])("signs in on %s, and leaves no token in the address", async (host) => {
    const jar = join(project.folder, `cookies-${host}`);
    const curl = async (url: string, ...args: string[]) =>
      (await promisify(execFile)("curl", ["-sSL", "--noproxy", "*", "-b", jar, "-c", jar, ...args, url])).stdout;
    const origin = `http://${host}:${server.port}`;
    const link = server.link.replace(server.origin, origin);
    expect(await curl(link, "-o", `${jar}.html`, "-w", "%{http_code} %{url_effective}")).toBe(`200 ${origin}/`);
    const { actor } = JSON.parse(await curl(`${origin}/api/v1/overview`));
    expect(JSON.parse(await curl(`${origin}/api/auth/session`)).user).toEqual({ name: actor });

    const { csrfToken } = JSON.parse(await curl(`${origin}/api/auth/csrf`));
    const signedOut = await curl(
      `${origin}/api/auth/signout`,
      "-d",
      `csrfToken=${csrfToken}&json=true&callbackUrl=/sign-in`,
    );
    expect(JSON.parse(signedOut).url).toBe(`${origin}/sign-in`);
    expect(JSON.parse(await curl(`${origin}/api/v1/overview`)).status).toBe(401);
  });

  test("sets a cookie that scripts cannot read, under a name that only this port has", async () => {
    const [set] = (await fetch(server.link, { redirect: "manual" })).headers.getSetCookie();
    expect(set).toMatch(new RegExp(`^offshoot-${server.port}\\.session=.*HttpOnly.*SameSite=lax`, "i"));
  });

  test("signs nobody in when its token is wrong", async () => {
    for (const token of ["", "wrong"]) {
      const response = await get(`/?token=${token}`);
      expect(leadsTo(response)).toBe(`${server.origin}/sign-in?error=link`);
      expect(response.headers.getSetCookie()).toEqual([]);
    }
  });

  test.each([
    ["/launch?project=shop", "/launch?project=shop"],
    ["https://example.com/", "/"],
    ["//example.com", "/"],
    ["/\\example.com", "/"],
    ["/.//example.com", "/"],
  ])("can be pasted into the form, and from there %s leads to %s", async (callbackUrl, page) => {
    const body = new URLSearchParams({ token: ` ${server.link}\n`, callbackUrl });
    const response = await fetch(`${server.origin}/api/auth/link`, { method: "POST", body, redirect: "manual" });
    expect(leadsTo(response)).toBe(server.origin + page);
    expect(response.headers.getSetCookie()).toHaveLength(1);
  });

  test("never appears in the log, nor does the admin token", async () => {
    await expect.poll(() => server.output.stderr, { timeout: 60_000 }).toContain('"status":303');
    expect(server.output.stderr).not.toContain(new URL(server.link).searchParams.get("token"));
    expect(server.output.stderr).not.toContain(server.token);
    expect(server.output.stdout).toBe(`${server.link}\n`);
  });
});

describe("other sites", () => {
  test.each(["/", "/api/v1/overview", "/icons/offshoot.svg"])("cannot read %s under their own name", async (path) => {
    for (const host of ["example.com", `shop.localhost:${server.port}`, "127.0.0.1.example.com"]) {
      const { status, body } = await rawRequest(server.origin + path, { host, cookie });
      expect([status, JSON.parse(body).code]).toEqual([403, "bad-host"]);
    }
    expect((await rawRequest(server.origin + path, { host: "localhost:8080", cookie })).status).toBe(200);
  });

  test("cannot write with the user's cookie, even from another port or an environment's page", async () => {
    const teardown = (headers: Record<string, string>) =>
      rawRequest(`${server.origin}/api/v1/environments/absent`, { cookie, ...headers }, "DELETE");
    for (const origin of [
      "https://example.com",
      "null",
      "http://127.0.0.1:1",
      `http://shop.localhost:${server.port}`,
    ]) {
      expect(JSON.parse((await teardown({ origin })).body).code).toBe("cross-site");
    }
    expect((await teardown({ "sec-fetch-site": "same-site" })).status).toBe(403);
    expect((await teardown({ origin: server.origin, "sec-fetch-site": "same-origin" })).status).toBe(404);
  });

  test("cannot frame a page or run a script in it: each script has that answer's own nonce", async () => {
    const [first, second] = await Promise.all([get("/", { cookie }), get("/", { cookie })]);
    const policy = first.headers.get("content-security-policy")!;
    const nonce = /script-src 'nonce-([^']+)' 'strict-dynamic';/.exec(policy)![1]!;
    expect(policy).toContain("frame-ancestors 'none'");
    expect(first.headers.get("x-content-type-options")).toBe("nosniff");
    expect(second.headers.get("content-security-policy")).not.toContain(nonce);
    const scripts = (await first.text()).match(/<script[^>]*>/g)!;
    expect(scripts.filter((script) => !script.includes(`nonce="${nonce}"`))).toEqual([]);
  });
});
