import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { followEach } from "@/lib/config/follow";
import { Projects } from "@/lib/config/projects";
import { reloadOnChange } from "@/lib/config/reload";
import { folder } from "./fixtures";

const project = (name: string, more = "") => `  ${name}: {source: {directory: .}, ${more}}\n`;
const config = (...projects: string[]) => `projects:\n${projects.join("")}`;
const soon = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

async function watching(file: string) {
  const projects = await Projects.load(file);
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  reloadOnChange(projects, stopper.signal, 5);
  const names = () => projects.all().map(({ name }) => name);
  function save(text: string) {
    writeFileSync(`${file}.new`, text);
    renameSync(`${file}.new`, file);
  }
  return { projects, names, save, signal: stopper.signal };
}

const fileWith = (text: string) => join(folder({ "offshoot.yaml": text }), "offshoot.yaml");

test("a bad edit, or a file that is gone, keeps the last good configuration until the file is mended", async () => {
  const file = fileWith(config(project("shop")));
  const { projects, names, save } = await watching(file);
  save(config(project("shop"), project("blog", "ttl: soon")));
  await soon(() => expect(projects.error?.problems).toMatchObject([{ line: 3, field: "projects.blog.ttl" }]));
  expect(names()).toEqual(["shop"]);
  rmSync(file);
  await soon(() => expect(projects.error?.message).toContain("does not exist"));
  expect(names()).toEqual(["shop"]);
  save(`\uFEFF${config(project("shop"), project("blog")).replaceAll("\n", "\r\n")}`);
  await soon(() => expect([projects.error, names()]).toEqual([undefined, ["shop", "blog"]]));
});

test("a mounted ConfigMap's swap of links is seen, and reaches the roles", async () => {
  const root = folder({ "one/offshoot.yaml": "", "two/offshoot.yaml": "roles: {admin: {groups: [ops]}}" });
  mkdirSync(join(root, "mount"));
  symlinkSync("../one", join(root, "mount/..data"));
  symlinkSync("..data/offshoot.yaml", join(root, "mount/offshoot.yaml"));
  const { projects } = await watching(join(root, "mount/offshoot.yaml"));
  symlinkSync("../two", join(root, "mount/..next"));
  renameSync(join(root, "mount/..next"), join(root, "mount/..data"));
  await soon(() => expect(projects.settings.roles?.admin?.groups).toEqual(["ops"]));
});

test("an edit that changes the identity provider is refused whole, since its roles are for other people", async () => {
  const { projects, save } = await watching(fileWith("signIn: {type: gitlab, clientId: a, clientSecretEnv: A}"));
  save("signIn: {type: github, clientId: a, clientSecretEnv: A}\nroles: {admin: {groups: [ops]}}");
  await soon(() => expect(projects.error?.code).toBe("needs-restart"));
  expect([projects.settings.signIn?.type, projects.settings.roles]).toEqual(["gitlab", undefined]);
});

test("an edit restarts the work of the projects that it changes, and of no other", async () => {
  const { projects, save, signal } = await watching(fileWith(config(project("a"), project("b"), project("c"))));
  const told: string[] = [];
  followEach(projects, signal, ({ name }, own) => {
    told.push(`start ${name}`);
    own.addEventListener("abort", () => told.push(`stop ${name}`));
  });
  const untouched = projects.find("a");
  told.length = 0;
  save(config(project("a"), project("b", "ttl: 1d"), project("d")));
  await soon(() => expect(told).toEqual(["stop b", "stop c", "start b", "start d"]));
  expect(projects.find("a")).toBe(untouched);
});
