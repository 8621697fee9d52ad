import { installProxies } from "@/lib/network/dispatcher";
import { Invocation } from "./invocation";
import { runCli } from "./program";

const invocation = new Invocation(process.argv.slice(2));

for (const event of ["uncaughtException", "unhandledRejection"])
  process.on(event, (error: unknown) => void invocation.fail(error).exit());

installProxies()
  .then(() => runCli(invocation))
  .then(
    () => invocation.exit(),
    (error: unknown) => invocation.fail(error).exit(),
  );
