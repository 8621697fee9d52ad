#!/usr/bin/env node
/* global SCRIPT_NAME */
import { existsSync, readFileSync } from "node:fs";
import modules from "node:module";
import { join } from "node:path";
import { compile } from "./cli-script.js";

// Becomes dist/cli.js. Compiling would take a third of a deploy's time, so the build has done it for its own Node.
// @ts-expect-error The build defines it.
const stem = join(import.meta.dirname, SCRIPT_NAME);
const [path, code] = [`${stem}.js`, `${stem}.${process.versions.v8}.${process.arch}`];
const load = modules.createRequire(path);

if (existsSync(code)) {
  compile(path, { filename: path, cachedData: readFileSync(code) }).runInThisContext()(load, import.meta.dirname);
} else {
  // From version 22 on, Node can keep what it has compiled by itself.
  Reflect.get(modules, "enableCompileCache")?.();
  load(path);
}
