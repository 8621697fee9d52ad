import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { folder, open, refusal, repository, serveOverHttp } from "./fixtures";

// Some of these run Git a few hundred times.
vi.setConfig({ testTimeout: 240_000 });

let cache: string;
beforeEach(() => {
  vi.stubEnv("XDG_CACHE_HOME", (cache = folder()));
});
afterEach(() => void vi.unstubAllEnvs());

const content = (checkout: { folder: string }, file = "app.yaml") => readFileSync(join(checkout.folder, file), "utf8");
const filesIn = (root: string) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .map((name) => join(root, name))
    .filter((path) => statSync(path).isFile());

/** Puts a wrapper in front of the real Git, and gives the argument lists that it has seen since the last call. */
function recordGit() {
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const bin = folder({ log: "" });
  writeFileSync(join(bin, "git"), `#!/bin/sh\nprintf '%s\\n' "$*" >>${bin}/log\nexec ${real} "$@"\n`, { mode: 0o755 });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  return () => {
    const runs = readFileSync(join(bin, "log"), "utf8").split("\n").filter(Boolean);
    writeFileSync(join(bin, "log"), "");
    return runs;
  };
}

describe("a checkout", () => {
  it("sees a commit that was just pushed or forced, and a pinned commit stays what it was", async () => {
    const remote = repository();
    const shop = await open({ git: remote.path });
    expect(await shop.checkout({ branch: "main" })).toMatchObject({ commit: remote.first, message: "Start" });
    const second = remote.commit({ "app.yaml": "two\n" });
    expect(content(await shop.checkout({ branch: "main" }))).toBe("two\n");
    expect(shop.latest("main")).toBe(second);
    expect(content(await shop.checkout({ branch: "main", commit: remote.first }))).toBe("one\n");
    remote.git(["reset", "-q", "--hard", remote.first]);
    expect((await shop.checkout({ branch: "main" })).commit).toBe(remote.first);
  });

  it("takes tags, full and short commits, and the default branch", async () => {
    const remote = repository();
    remote.git(["tag", "-a", "v1", "-m", "Release"]);
    const middle = remote.commit({ "app.yaml": "two\n" });
    const last = remote.commit({ "app.yaml": "three\n" });
    for (const [wanted, commit] of [
      [{ branch: "v1" }, remote.first],
      [{ commit: middle }, middle],
      [{ commit: middle.slice(0, 8).toUpperCase() }, middle],
      [{ branch: middle }, middle],
      [{}, last],
    ] as const) {
      rmSync(cache, { recursive: true });
      expect((await (await open({ git: remote.path })).checkout(wanted)).commit).toBe(commit);
    }
  });

  it("works from a shallow clone, as CI systems make them", async () => {
    const remote = repository();
    remote.commit({ "app.yaml": "two\n" });
    const clone = folder();
    remote.git(["clone", "-q", "--depth=1", `file://${remote.path}`, clone]);
    const shop = await open({ git: clone });
    expect(await shop.branches()).toMatchObject([{ name: "main", message: "Change" }]);
    expect(content(await shop.checkout({ branch: "main" }))).toBe("two\n");
  });

  it("works for any legal branch name", async () => {
    const remote = repository();
    const shop = await open({ git: `file://${remote.path}` });
    const names = [
      "Fix/Login#12",
      `it's-"quoted"`,
      "功能/登录",
      "x".repeat(200),
      "$(id);`id`&|",
      "-dash",
      "+plus",
      "a\u2028b",
    ];
    for (const name of names) {
      const commit = remote.commit({ "app.yaml": name });
      remote.git(["update-ref", `refs/heads/${name}`, commit]);
    }
    for (const name of names) expect(content(await shop.checkout({ branch: name }))).toBe(name);
    expect((await shop.branches()).map(({ name }) => name).sort()).toEqual([...names, "main"].sort());
  });

  it("has the committed bytes, whatever the user's hooks, filters and line endings say", async () => {
    const remote = repository();
    const text = "a: $Id$\nb: lower\n";
    remote.commit({ "app.yaml": text, ".gitattributes": "* text eol=crlf ident filter=shout export-ignore\n" });
    const home = folder({ "hooks/post-index-change": `#!/bin/sh\ntouch ${cache}/hook-ran\n` });
    chmodSync(join(home, "hooks/post-index-change"), 0o755);
    const settings = `[core]\nautocrlf=true\nhooksPath=${home}/hooks\n[filter "shout"]\nsmudge=tr a-z A-Z\n[safe]\nbareRepository=explicit\n`;
    writeFileSync(join(home, "config"), settings);
    vi.stubEnv("GIT_CONFIG_GLOBAL", join(home, "config"));
    vi.stubEnv("GIT_OBJECT_DIRECTORY", join(home, "elsewhere"));
    expect(content(await (await open({ git: remote.path })).checkout({ branch: "main" }))).toBe(text);
    expect(existsSync(join(cache, "hook-ran"))).toBe(false);
  });

  it("costs one run of Git for a branch that has not moved, and none for a commit, also in a new process", async () => {
    const remote = repository();
    await (await open({ git: remote.path })).checkout({ branch: "main" });
    const runs = recordGit();
    const shop = await open({ git: remote.path });
    await shop.checkout({ branch: "main" });
    expect(runs()).toHaveLength(1);
    await shop.checkout({ commit: remote.first });
    expect(runs()).toHaveLength(0);
  });

  it("costs six runs of Git from a push to its files, and five if none of those is new", async () => {
    const remote = repository();
    remote.git(["config", "uploadpack.allowFilter", "true"]);
    const shop = await open({ git: remote.path });
    await shop.refresh();
    await shop.checkout({ branch: "main" });
    const runs = recordGit();
    for (const [text, count] of [
      ["two\n", 6],
      ["one\n", 5],
    ] as const) {
      const commit = remote.commit({ "app.yaml": text });
      runs();
      await shop.refresh();
      expect(content(await shop.checkout({ branch: "main", commit }))).toBe(text);
      expect(runs()).toHaveLength(count);
    }
  });
});

describe("the cache", () => {
  it("can be deleted or damaged, whole or in part", async () => {
    const remote = repository();
    const shop = await open({ git: remote.path });
    const damages = [
      () => rmSync(cache, { recursive: true }),
      ...[/app\.yaml$/, /\.pack$/, /\/HEAD$/, /receipt/].map(
        (part) => () => filesIn(cache).forEach((path) => part.test(path) && rmSync(path)),
      ),
      () => filesIn(cache).forEach((path) => path.endsWith("packed-refs") && writeFileSync(path, "nonsense")),
    ];
    await shop.checkout({ branch: "main" });
    for (const [round, damage] of damages.entries()) {
      damage();
      expect(content(await shop.checkout({ branch: "main" }))).toBe("one\n");
      const commit = remote.commit({ round: String(round) });
      expect(content(await shop.checkout({ branch: "main" }), "round")).toBe(String(round));
      await shop.refresh();
      expect(await shop.branches()).toMatchObject([{ commit, message: "Change" }]);
    }
  });

  it("serves callers that share nothing else, all at once and from cold", async () => {
    const remote = repository();
    const names = ["a", "b", "c"];
    for (const name of names) remote.git(["branch", name, remote.commit({ "app.yaml": name })]);
    const wanted = [...names, ...names, ...names];
    const found = wanted.map(async (branch) => {
      const shop = await open({ git: remote.path });
      return content((await Promise.all([shop.checkout({ branch }), shop.refresh()]))[0]);
    });
    expect(await Promise.all(found)).toEqual(wanted);
  });

  it("keeps a bounded number of checkouts and packs", async () => {
    const remote = repository();
    remote.git(["config", "uploadpack.allowFilter", "true"]);
    const shop = await open({ git: remote.path });
    let place = "";
    for (let round = 1; round <= 22; round++) {
      remote.commit({ "app.yaml": String(round) });
      place = dirname((await shop.checkout({ branch: "main" })).folder);
      utimesSync(place, round, round);
    }
    expect(readdirSync(dirname(place))).toHaveLength(12);
    expect(filesIn(cache).filter((path) => path.endsWith(".pack")).length).toBeLessThan(10);
    expect(content(await shop.checkout({ commit: remote.first }))).toBe("one\n");
  });
});

describe("branches", () => {
  it("are searched among 5,000, newest first, and follow pushes and deletions", async () => {
    const remote = repository();
    const entry = (n: number) =>
      `commit refs/heads/feature/item-${n}\ncommitter tester <t@example.com> ${1_800_000_000 + n} +0000\ndata <<END\nItem ${n}\nEND\nfrom ${remote.first}\n`;
    remote.git(["fast-import", "--quiet"], Array.from({ length: 5000 }, (_, n) => entry(n)).join("\n"));
    const shop = await open({ git: remote.path });
    const all = await shop.branches();
    expect(all).toHaveLength(100);
    expect(all[0]).toMatchObject({ name: "feature/item-4999", message: "Item 4999", author: "tester" });
    expect(all[0]!.time).toBe(new Date(1_800_004_999_000).toISOString());
    expect((await shop.branches("feature/item-1"))[0]!.name).toBe("feature/item-1");
    expect((await shop.branches("ITEM 4321")).map(({ name }) => name)).toEqual(["feature/item-4321"]);

    remote.git(["branch", "-D", "feature/item-4321"]);
    remote.git(["branch", "feature/item-4321/again"]);
    await vi.waitFor(
      async () => expect((await shop.branches("4321")).map(({ name }) => name)).toEqual(["feature/item-4321/again"]),
      { timeout: 50_000 },
    );
    expect(shop.latest("feature/item-4321")).toBeUndefined();
  });

  it("stay listed while the remote is away", async () => {
    const remote = repository();
    const shop = await open({ git: remote.path });
    await shop.refresh();
    rmSync(remote.path, { recursive: true });
    expect((await refusal(shop.refresh())).code).toBe("git-address");
    expect(await shop.branches()).toMatchObject([{ name: "main" }]);
  });
});

describe("a remote", () => {
  const token = "s3cret-'$(token)%s";

  it("gets its token without it reaching arguments or the disk", async () => {
    const remote = repository();
    const { origin } = await serveOverHttp(remote.path, token);
    writeFileSync(join(cache, "config"), `[credential]\nhelper=store --file ${cache}/saved\n`);
    vi.stubEnv("GIT_CONFIG_GLOBAL", join(cache, "config"));
    vi.stubEnv("SHOP_TOKEN", `${token}\n`);
    const runs = recordGit();
    const shop = await open({ git: `${origin}/shop.git`, tokenEnv: "SHOP_TOKEN" });
    expect(content(await shop.checkout({ branch: "main" }))).toBe("one\n");
    expect(await shop.branches()).toMatchObject([{ name: "main" }]);
    expect([...runs(), ...filesIn(cache).map((path) => readFileSync(path, "latin1"))].join()).not.toContain("s3cret");
  });

  it("that fails says whether it was the address, the credentials or the branch", async () => {
    const server = await serveOverHttp(repository().path, token);
    vi.stubEnv("GOOD", token).stubEnv("BAD", "s3cret-expired");
    const attempt = async (name: string, tokenEnv?: string, wanted: object = { branch: "main" }) => {
      const error = await refusal((await open({ git: `${server.origin}/${name}`, tokenEnv })).checkout(wanted));
      expect(JSON.stringify([error.message, error])).not.toContain("s3cret");
      return `${error.code}: ${error.fix}`;
    };
    expect(await attempt("shop.git", "BAD")).toMatch(/^git-credentials: .*BAD/);
    expect(await attempt("shop.git", "UNSET_TOKEN")).toMatch(/^git-credentials: Set UNSET_TOKEN/);
    expect(await attempt("shop.git")).toMatch(/^git-credentials: .*tokenEnv/);
    expect(await attempt("other.git", "GOOD")).toMatch(/^git-address/);
    expect(await attempt("shop.git", "GOOD", { branch: "mian" })).toMatch(/^missing-branch: Did you mean "main"/);
    expect(await attempt("shop.git", "GOOD", { branch: "main:other" })).toMatch(/^bad-branch/);
    expect(await attempt("shop.git", "GOOD", { commit: "a".repeat(40) })).toMatch(/^missing-commit/);
    await server.close();
    expect(await attempt("shop.git", "GOOD")).toMatch(/^git-unreachable/);
  });

  it("is reached over SSH through the user's own ssh command", async () => {
    const remote = repository();
    // Stands in for ssh by running the remote's command here.
    const ssh = join(folder({ ssh: '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n' }), "ssh");
    chmodSync(ssh, 0o755);
    vi.stubEnv("GIT_SSH_COMMAND", ssh);
    const shop = await open({ git: `git@localhost:${remote.path}` });
    expect(content(await shop.checkout({ branch: "main" }))).toBe("one\n");
    writeFileSync(ssh, "#!/bin/sh\necho 'git@localhost: Permission denied (publickey).' >&2\nexit 255\n");
    expect(await refusal(shop.refresh())).toMatchObject({
      code: "git-credentials",
      fix: expect.stringContaining("SSH key"),
    });
  });
});

it("a directory launches under any branch name, as it is now", async () => {
  const directory = folder({ "app.yaml": "one\n" });
  const shop = await open({ directory });
  expect(await shop.branches()).toMatchObject([{ name: "main" }]);
  expect(await shop.branches("fix/login")).toMatchObject([{ name: "fix/login" }]);
  expect(await shop.checkout({ branch: "fix/login" })).toEqual({ folder: directory, commit: null, message: null });
  rmSync(directory, { recursive: true });
  expect((await refusal(shop.checkout({}))).code).toBe("missing-directory");
});
