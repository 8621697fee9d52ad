import { InvalidArgumentError, type Command } from "commander";
import { serverChoice } from "@/lib/cli/addresses";
import type { JsonOutputs } from "@/lib/cli/documents";
import { examples, filled } from "@/lib/cli/flags";
import { exitCodes, type Invocation, usageError } from "@/lib/cli/invocation";
import { readLoginFile, writeLoginFile, type SavedLogin } from "@/lib/cli/login-file";
import { blocks, printSection, type Style } from "@/lib/cli/print/style";
import { table } from "@/lib/cli/print/table";
import { readServerAddress } from "@/lib/client/address";
import { describeRoles } from "@/lib/model/access";
import { toOffshootError, type OffshootError } from "@/lib/model/error";
import { withTimeout } from "@/lib/model/waiting";

const REVOKE_MS = 10_000;

function address(text: string): string {
  const server = readServerAddress(text.includes("://") ? text : `https://${text}`);
  if (server) return server;
  throw new InvalidArgumentError("Write it as https://offshoot.example.com.");
}

/** The server that `login` and `logout` mean when they are given none. */
function usualServer(): string | undefined {
  return readServerAddress(process.env.OFFSHOOT_SERVER ?? "") ?? readLoginFile().current;
}

/** Gives what kept the server from revoking it. One that it no longer accepts needs no revoking. */
async function revoke({ signal }: Invocation, { server, token, id }: SavedLogin): Promise<OffshootError | undefined> {
  const { httpOffshoot } = await import("@/lib/client/http");
  const revoking = httpOffshoot({ baseUrl: server, token, signal: withTimeout(REVOKE_MS, signal) }).revokeLogin(id);
  const error = await revoking.then(() => undefined, toOffshootError);
  return error?.class === "unauthenticated" ? undefined : error;
}

export function addLogin(program: Command, invocation: Invocation): void {
  const command = program
    .command("login")
    .summary("Sign in to a server, with your own roles")
    .description("Sign in to a server, by confirming a code in its dashboard. Commands go through it from then on.")
    .argument("[url]", "the server (the last one)", address)
    .option("--no-browser", "only print the address to open")
    .action(async (server: string | undefined = usualServer(), { browser }: { browser: boolean }) => {
      if (!server) throw usageError("No server is named.", "Write offshoot login https://offshoot.example.com.");
      // A damaged file is reported before anybody confirms a code.
      readLoginFile();
      const { loginByCode } = await import("@/lib/cli/device-login");
      const login = await loginByCode(invocation, server, browser);
      const { logins } = readLoginFile();
      const earlier = logins.find((one) => one.server === server);
      writeLoginFile({ current: server, logins: [login, ...logins.filter((one) => one !== earlier)] });
      if (earlier) await revoke(invocation, earlier);

      const { token, ...shown } = login;
      invocation.terminal.answer<JsonOutputs["login"]>(shown, ({ person, expiresAt }, style) => [
        `${style.green("✓")} Signed in to ${server} as ${style.bold(person)}, until ${expiresAt}`,
      ]);
      const winner = process.env.OFFSHOOT_TOKEN?.trim()
        ? "OFFSHOOT_TOKEN"
        : usualServer() !== server && "OFFSHOOT_SERVER";
      if (winner)
        invocation.terminal.note(`${winner} is set, and wins over this login.`, (line, style) => [style.yellow(line)]);
    });
  examples(command, "offshoot login https://offshoot.example.com", "offshoot login --no-browser");
}

export function addLogout(program: Command, invocation: Invocation): void {
  const { terminal } = invocation;
  const command = program
    .command("logout")
    .description("Revoke this machine's login, and forget it")
    .argument("[url]", "the server (the one in use)", address)
    .option("--id <id>", "revoke another login that `offshoot whoami` lists", filled)
    .action(async (server: string | undefined = usualServer(), { id }: { id?: string }) => {
      const { current, logins } = readLoginFile();
      const login = logins.find((one) => (id ? one.id === id : one.server === server));
      if (id && !login) await (await invocation.connect()).revokeLogin(id);
      const kept = logins.filter((one) => one !== login);
      if (login) writeLoginFile({ current: current === login.server ? undefined : current, logins: kept });
      const error = login && (await revoke(invocation, login));
      const said = login
        ? `Signed out of ${login.server}.`
        : id
          ? `Revoked ${id}.`
          : `You are not signed in${server ? ` to ${server}` : ""}.`;
      terminal.answer<JsonOutputs["logout"]>({ revoked: error ? null : (login?.id ?? id ?? null) }, () => [said]);
      if (!error) return;
      invocation.exitCode = exitCodes.failed;
      terminal.note(error.message, (cause) => [
        `It is forgotten here, but not revoked: ${cause}`,
        "Revoke it in the dashboard's Settings.",
      ]);
    });
  examples(command, "offshoot logout", "offshoot logout --id 3fa85f64");
}

function printIdentity({ server, cluster, rights, by, logins }: JsonOutputs["whoami"], style: Style): string[] {
  const expiresAt = logins.find(({ current }) => current)?.expiresAt;
  const facts = server
    ? [
        ["Server", server],
        ["Roles", describeRoles(rights)],
        ["By", expiresAt ? `a login, until ${expiresAt}` : by],
      ]
    : [["Cluster", `${cluster}, with the kubeconfig's rights`]];
  const rows = logins.map((one) => [
    one.id,
    one.person,
    one.device ?? "",
    `until ${one.expiresAt}`,
    one.current ? "this one" : "",
  ]);
  return blocks(
    [style.bold(rights.name), ...table(facts).map((line) => `  ${line}`)],
    printSection("Logins", table(rows), style),
  );
}

export function addWhoami(program: Command, invocation: Invocation): void {
  const command = program
    .command("whoami")
    .description("Show where commands go, as whom, and with which roles")
    .action(async () => {
      const offshoot = await invocation.connect();
      const chosen = serverChoice();
      const [{ rights, cluster }, logins] = await Promise.all([offshoot.overview(), chosen && offshoot.logins()]);
      const server = readServerAddress(chosen?.baseUrl ?? "") ?? null;
      const by = chosen ? (chosen.login ? "login" : "OFFSHOOT_TOKEN") : "kubeconfig";
      invocation.terminal.answer<JsonOutputs["whoami"]>(
        { server, cluster, rights, by, logins: logins?.items ?? [] },
        printIdentity,
      );
    });
  examples(command, "offshoot whoami");
}
