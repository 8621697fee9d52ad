import { readFileSync } from "node:fs";
import { Script } from "node:vm";

/**
 * The bundled command line, as a function of `require` and `__dirname`. V8 passes over `cachedData` that does not fit.
 * @param {string} path
 * @param {{ filename: string, cachedData?: Buffer }} options
 */
export function compile(path, options) {
  return new Script(`(function (require, __dirname) {${readFileSync(path, "utf8")}\n})`, options);
}
