import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, stop } from "esbuild";
import { dist, root } from "./build-stamps.js";

/** A command that is running may still load the parts of the build that it started from. */
const OLD_PARTS_KEPT_MS = 30 * 60_000;

/** Bundles the command line. Its parts lie beside it, so `import.meta.dirname` is dist/ in every module. */
export async function buildCli() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: { cli: "lib/cli/main.ts" },
    outdir: dist,
    chunkNames: "cli-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
    write: false,
  });

  // Under `npm run dev` this process goes on to be the server.
  await stop();

  mkdirSync(dist, { recursive: true });
  const entry = join(dist, "cli.js");
  // The entry is replaced last, so that it never names a part that is not there yet.
  for (const { path, text } of outputFiles.toSorted((a, b) => Number(a.path === entry) - Number(b.path === entry))) {
    const partial = `${path}.${process.pid}`;
    const shebang = path === entry && !text.startsWith("#!") ? "#!/usr/bin/env node\n" : "";
    writeFileSync(partial, shebang + text, { mode: path === entry ? 0o755 : 0o644 });
    renameSync(partial, path);
  }

  const current = new Set(outputFiles.map(({ path }) => basename(path)));
  for (const name of readdirSync(dist).filter((name) => name.startsWith("cli-") && !current.has(name))) {
    const path = join(dist, name);
    if (existsSync(path) && Date.now() - statSync(path).mtimeMs > OLD_PARTS_KEPT_MS) rmSync(path, { force: true });
  }
}
