import { build } from "./build-steps.js";
import { unlinkTemporaryClone } from "./build-unlink.js";

await build(process.argv.slice(2));
unlinkTemporaryClone();
