import { build } from "./build-steps.js";

await build(process.argv.slice(2));
