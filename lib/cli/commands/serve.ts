import { once } from "node:events";
import type { Command } from "commander";
import { type GlobalOptions, type Invocation, usageError } from "@/lib/cli/invocation";
import type { JsonOutputs } from "@/lib/cli/documents";
import { examples, filled, wholeNumber } from "@/lib/cli/flags";

const port = wholeNumber(0, 65535);
const portHelp = "the dashboard's port (3000, or a free one if that is busy)";

export function addServe(program: Command, { terminal, signal }: Invocation): void {
  const command = program
    .command("serve")
    .description("Run the dashboard for your own cluster")
    .option("--port <port>", portHelp, port)
    .option("--host <host>", "the address to listen on; any but loopback needs signIn", filled)
    .action(async (flags: { port?: number; host?: string }) => {
      const { config, context, kubeconfig } = program.opts<GlobalOptions>();
      const { serve } = await import("@/lib/server/serve");
      const server = await serve({ port: flags.port, host: flags.host, config, context, kubeconfig });
      // Anywhere else, standard error is the log, and each of its lines is JSON.
      if (process.stderr.isTTY)
        terminal.note(server.callback ?? null, (callback) => [
          callback
            ? `Offshoot is running. Its redirect URI at the identity provider is ${callback}`
            : "Offshoot is running. Open this link, which signs you in. Ctrl-C stops it.",
        ]);
      terminal.answer<JsonOutputs["serve"]>({ address: server.address }, ({ address }) => [address]);
      if (!signal.aborted) await once(signal, "abort");
      await server.close();
    });
  examples(command, "offshoot serve --config offshoot.yaml", "offshoot serve --context staging --port 8080");
}

export function addDemo(program: Command, { terminal, started }: Invocation): void {
  const command = program
    .command("demo")
    .summary("Try Offshoot on a local sandbox cluster")
    .description(
      "Start a sandbox cluster, an example project and the dashboard. With --context, use that cluster instead.",
    )
    .option("--port <port>", portHelp, port)
    .option("--data <directory>", "where the sandbox keeps its data", filled)
    .action(async (flags: { port?: number; data?: string }) => {
      const { config, context, kubeconfig } = program.opts<GlobalOptions>();
      if (terminal.json || config !== undefined || kubeconfig !== undefined)
        throw usageError(
          "The demo does not take -o json, --config or --kubeconfig.",
          "Leave it out, or use `offshoot serve`.",
        );
      const { runDemo } = await import("@/lib/cli/demo/demo");
      await runDemo({ ...flags, context, onRunning: () => started.add(flags) });
    });
  examples(command, "offshoot demo", "offshoot demo --context kind-kind --port 8080");
}
