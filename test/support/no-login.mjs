import { tmpdir } from "node:os";
import { join } from "node:path";

// Every process that the tests start inherits this, so none finds the login of the person who runs them.
process.env.XDG_CONFIG_HOME = join(tmpdir(), `offshoot-test-config-${process.pid}`);
