import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { decodeText } from "@/lib/manifests/encoding";
import { readManifestFiles } from "@/lib/manifests/files";
import { render } from "@/lib/manifests/render";
import { configMapText, folderOf, noCluster, renderText } from "@/test/support/manifests";

async function renderFolder(root: string, ...paths: string[]) {
  const result = await render(noCluster, { root, paths }, {});
  return { ...result, files: result.manifests.map(({ file }) => file) };
}

describe("encodings", () => {
  const text = configMapText("a", "data:\n  greeting: |\n    héllo 世界 😀");
  const utf32 = (written: string) => Buffer.from(Uint32Array.from([...written], (each) => each.codePointAt(0)!).buffer);

  it.each([
    ["with a byte order mark and Windows line ends", Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["with old Mac line ends", Buffer.from(text.replaceAll("\n", "\r"))],
    ["with no last line end", Buffer.from(text.trimEnd())],
    ["as UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["as big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ])("a file saved %s reads like a clean one", async (_, bytes) => {
    const { object, warnings } = await renderText(decodeText(bytes));
    expect([object.data, warnings]).toEqual([{ greeting: "héllo 世界 😀\n" }, []]);
  });

  it.each([
    ["UTF-16 with no mark", Buffer.from(text, "utf16le")],
    ["big-endian UTF-16 with no mark", Buffer.from(text, "utf16le").swap16()],
    ["UTF-32", utf32(`\ufeff${text}`)],
    ["big-endian UTF-32", utf32(`\ufeff${text}`).swap32()],
  ])("a file saved as %s, which kubectl does not read, is told to be UTF-8", async (_, bytes) => {
    const { blockers } = await renderText(decodeText(bytes));
    expect(blockers).toMatchObject([{ code: "unsupported-encoding", file: "app.yaml", fix: "Save it as UTF-8." }]);
  });
});

describe("folders", () => {
  it("are read with their subfolders in a stable order, and each file once", async () => {
    const names = ["b.yml", "a/z.yaml", "Z.YAML", "a/deep/c.yaml", ".d.yaml"];
    const root = await folderOf(Object.fromEntries(names.map((name) => [name, configMapText()])));
    await symlink(root, join(root, "a/loop"));
    expect((await renderFolder(root, ".", "b.yml")).files).toEqual([
      ".d.yaml",
      "Z.YAML",
      "a/deep/c.yaml",
      "a/z.yaml",
      "b.yml",
    ]);
  });

  it("what is plainly no manifest is skipped without a word", async () => {
    const root = await folderOf({
      "app.yaml": configMapText(),
      "app.yaml~": configMapText(),
      "._app.yaml": Buffer.from([0, 5, 22, 7]),
      "README.md": configMapText(),
      "nginx.conf": "server {}",
      "offshoot.yaml": "projects: {}",
      ".gitlab-ci.yml": "stages: []",
      ".github/workflows/test.yml": "on: push",
    });
    expect(await renderFolder(root, ".")).toMatchObject({ files: ["app.yaml"], warnings: [], blockers: [] });
  });

  it("a skipped file that looks like a manifest is named, also in an upload", async () => {
    const root = await folderOf({
      "app.yaml": configMapText(),
      "db.yaml.j2": configMapText(),
      ".old/a.yaml": configMapText(),
    });
    const { warnings, manifests } = await render(noCluster, { files: await readManifestFiles(["."], root) }, {});
    expect(manifests).toHaveLength(1);
    expect(warnings).toMatchObject([
      { code: "skipped-file", file: ".old/a.yaml" },
      { code: "skipped-file", file: "db.yaml.j2" },
    ]);
    expect(await renderFolder(root, ".", "db.yaml.j2", ".old")).toMatchObject({ files: { length: 3 }, warnings: [] });
  });

  it("a missing path and a broken symlink are named", async () => {
    const root = await folderOf({ "app.yaml": configMapText() });
    await symlink("gone.yaml", join(root, "link.yaml"));
    await symlink("gone", join(root, "base"));
    expect((await renderFolder(root, ".")).warnings).toMatchObject([{ code: "skipped-file", file: "base" }]);
    expect((await renderFolder(root, ".", "absent")).blockers).toMatchObject([
      { code: "missing-file", file: "link.yaml" },
      { code: "missing-file", file: "absent" },
    ]);
    await expect(readManifestFiles([join(root, "absent")])).rejects.toMatchObject({ code: "missing-file" });
  });

  it("nothing leaves a checkout, by a path or by a symlink", async () => {
    const folder = await folderOf({ "private/a.yaml": configMapText(), "checkout/app.yaml": configMapText() });
    const root = join(folder, "checkout");
    await symlink("../private/a.yaml", join(root, "file.yaml"));
    await symlink("../private", join(root, "folder"));
    const { files, blockers } = await renderFolder(root, ".", "../private", "folder/a.yaml", join(folder, "private"));
    expect(files).toEqual(["app.yaml"]);
    expect(blockers.map(({ code }) => code)).toEqual(Array(5).fill("outside-source"));
  });

  it("reading stops at the size limit", async () => {
    const root = await folderOf({ "a.yaml": Buffer.alloc(9 << 20, "#"), "b.yaml": Buffer.alloc(9 << 20, "#") });
    await expect(readManifestFiles([root])).rejects.toThrow("16 MiB");
  });
});
