import type { Command } from "commander";
import { dashboardAddress, linkOf } from "@/lib/cli/addresses";
import { openBrowser } from "@/lib/cli/browser";
import type { JsonOutputs } from "@/lib/cli/documents";
import { environmentCommand, examples } from "@/lib/cli/flags";
import type { Invocation } from "@/lib/cli/invocation";
import { refuse } from "@/lib/model/error";

export function addOpen(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "open")
    .description("Open an environment in the browser, and print its link")
    .option("--dashboard", "open its page in the dashboard, as for one that has no address")
    .option("--no-browser", "only print the link")
    .action(async (name: string, flags: { dashboard?: boolean; browser: boolean }) => {
      const detail = await (await invocation.connect()).status(name);
      const dashboard = dashboardAddress();
      const page = dashboard && `${dashboard}/environments/${encodeURIComponent(name)}`;
      const isThere = !flags.dashboard && detail.status !== "deleted" && detail.status !== "deleting";
      const url = (isThere && (detail.managed ? linkOf(name, detail.url) : detail.url)) || page;
      if (!url) {
        const message = `${flags.dashboard ? "No" : `${name} has no address to open, and no`} dashboard is known.`;
        refuse(
          "not-found",
          "no-address",
          message,
          "Run `offshoot login URL`, or set OFFSHOOT_URL to the dashboard's address.",
        );
      }
      const opened = flags.browser && (await openBrowser(url));
      invocation.terminal.answer<JsonOutputs["open"]>({ environment: name, url, opened }, (shown) => [shown.url]);
    });
  examples(command, "offshoot open", "offshoot open review-1 --dashboard");
}
