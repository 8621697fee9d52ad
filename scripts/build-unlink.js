import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "./build-stamps.js";

/**
 * `npm install --global GIT_URL` prepares a temporary clone with a second npm. That one inherits --global, so it
 * puts a link to the clone where the package is about to be unpacked, and the package is deleted with the clone.
 * The first npm then runs `prepare` once more, just before it unpacks, and this gives it its folder back.
 */
export function unlinkTemporaryClone() {
  const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: isSecondNpm } = process.env;
  if (!prefix || !name || isSecondNpm || !/[/\\]_cacache[/\\]tmp[/\\]git-clone[^/\\]*$/.test(root)) return;
  const place = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", name);
  if (!existsSync(place) || !lstatSync(place).isSymbolicLink() || realpathSync(place) !== realpathSync(root)) return;
  unlinkSync(place);
  mkdirSync(place);
}
