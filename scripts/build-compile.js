import { setFlagsFromString } from "node:v8";
import { compile } from "./cli-script.js";

// Prints V8's code for every function of the script, and not only for those that run at once.
const [path = ""] = process.argv.slice(2);
setFlagsFromString("--no-lazy");
// The name is kept in the code, and must not be a path of the machine that builds.
const script = compile(path, { filename: "offshoot" });
setFlagsFromString("--lazy");
process.stdout.write(script.createCachedData());
