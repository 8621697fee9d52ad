import { readServerAddress } from "@/lib/client/address";
import type { ServerChoice } from "@/lib/client/endpoint";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { invalid, OffshootError, refuse, toOffshootError } from "@/lib/model/error";
import type { Offshoot } from "@/lib/model/service";
import type { InstallationChoice } from "@/lib/service/installation";
import { failureDocument, printFailure } from "@/lib/cli/print/result";
import type { SavedLogin } from "./login-file";
import { inOneCluster } from "./one-cluster";
import { failureMarkdown } from "./print/markdown";
import { Terminal, type Format } from "./terminal";
import { serverChoice } from "./addresses";

export function usageError(message: string, fix: string): OffshootError {
  return invalid("usage", message, fix);
}

/** `left` says what state things are in. */
export function interruptedError(left: string, fix: string): OffshootError {
  return new OffshootError({ class: "unavailable", code: "interrupted", message: `Interrupted. ${left}`, fix });
}

export const exitCodes = { done: 0, failed: 1, refused: 2, interrupted: 130 } as const;

/** npx passes on a signal that the terminal has already sent, so one Ctrl-C can arrive twice. */
const ECHO_MILLISECONDS = 300;

/** Read before the options are parsed, so that a usage error has that format too. */
function formatIn(args: string[]): Format {
  // What follows `--` is another program's.
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const line = ` ${own.map((argument) => argument.replace(/\s/g, "_")).join(" ")} `;
  const asked = / (?:-o[ =]?|--output[ =])(json|markdown) /i.exec(line)?.[1]?.toLowerCase();
  return asked === "json" || asked === "markdown" ? asked : "text";
}

function cutShort(): OffshootError {
  return interruptedError(
    "It did not wait for the cluster, so what it was changing may be partly changed, and locked for up to 15 s.",
    "`offshoot list` shows where things stand. Run the same command again to finish.",
  );
}

function loginEnded({ server }: SavedLogin, how: string): OffshootError {
  const fix = `Run \`offshoot login ${server}\` again. To work straight on a cluster, give --context or run \`offshoot logout\`.`;
  return new OffshootError({
    class: "unauthenticated",
    code: "login-ended",
    message: `Your login at ${server} ${how}.`,
    fix,
  });
}

/** One run of the command line: its output, its interruption and its exit code. */
export class Invocation {
  readonly terminal: Terminal;
  exitCode: number = exitCodes.done;
  /** The operations that may have written to the cluster. With any, an error is no longer a refusal. */
  readonly started = new Set<object>();
  /** Writes that nothing waits for but the end of the process. */
  readonly beforeExit: (() => Promise<void>)[] = [];
  /** Set once the command line is parsed. */
  options: InstallationChoice & { cluster?: string } = {};
  /** Set once the command has connected. */
  offshoot: Offshoot | undefined;
  /** The command may change something. */
  changes = false;
  saysWhere = false;
  /** The stored login that it has connected with. */
  private login: SavedLogin | undefined;
  /** The clusters that it works straight on. */
  private clusters: string[] | undefined;
  private byCtrlC = false;
  private readonly interruption = new AbortController();
  readonly signal = this.interruption.signal;

  constructor(readonly args: string[]) {
    this.terminal = new Terminal(formatIn(args));
  }

  async connect(): Promise<Offshoot> {
    const { cluster } = this.options;
    if (this.offshoot) return this.offshoot;
    const offshoot = await this.open();
    if (cluster === undefined) return (this.offshoot = offshoot);
    // A misspelt cluster would otherwise read as one that is empty.
    const names = this.clusters ?? (await offshoot.overview()).clusters?.map(({ name }) => name) ?? [DEFAULT_CLUSTER];
    if (!names.includes(cluster))
      throw invalid(
        "unknown-cluster",
        `This command reaches no cluster named ${cluster}.`,
        `Use one of: ${names.join(", ")}.`,
      );
    return (this.offshoot = inOneCluster(offshoot, cluster));
  }

  /** Throws unless the user answers yes. */
  async confirm(question: string): Promise<void> {
    if (await this.terminal.confirm(question, this.signal)) return;
    const message = "It was not confirmed, so nothing was changed.";
    refuse("blocked", "declined", message, "Run it again and answer y to go ahead.");
  }

  /** The first Ctrl-C aborts the work, which then releases its lock. The second does not wait for that. */
  catchInterrupts(): void {
    let firstAt: number | undefined;
    const interrupt = (signal: NodeJS.Signals): void => {
      firstAt ??= Date.now();
      this.byCtrlC ||= signal === "SIGINT";
      this.interruption.abort();
      if (Date.now() - firstAt > ECHO_MILLISECONDS) void this.fail(cutShort()).exit();
    };
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, interrupt);
  }

  exitUnsuccessfully(): void {
    this.exitCode = this.started.size > 0 ? exitCodes.failed : exitCodes.refused;
  }

  fail(cause: unknown): this {
    const found = toOffshootError(cause);
    const error = this.login && found.class === "unauthenticated" ? loginEnded(this.login, "has ended") : found;
    this.exitUnsuccessfully();
    this.terminal.live([]);
    const failure = failureDocument(error);
    this.terminal.document(failure, failureMarkdown);
    this.terminal.note({ ...failure, plan: this.terminal.json ? undefined : error.plan }, printFailure);
    return this;
  }

  /** Open connections do not hold the process, and a slow reader of a pipe still gets everything. */
  async exit(): Promise<never> {
    // They are taken out, so that a second Ctrl-C does not wait for them.
    await Promise.all(this.beforeExit.splice(0).map((finish) => finish()));
    await this.terminal.flush();
    // Work that ended well in spite of Ctrl-C is still done.
    process.exit(this.byCtrlC && this.exitCode !== exitCodes.done ? exitCodes.interrupted : this.exitCode);
  }

  private sayWhere(place: string): void {
    if (this.saysWhere) this.terminal.note(`On ${place}.`, (line, style) => [style.dim(line)]);
  }

  /** Each side is imported only when it is used: the Kubernetes client alone takes a tenth of a second to load. */
  private async open(): Promise<Offshoot> {
    const { config, context, kubeconfig } = this.options;
    const server = serverChoice();
    if (server === undefined) {
      const [{ openInstallation }, { withClusters }, { directOffshoot }, { localActor }] = await Promise.all([
        import("@/lib/service/installation"),
        import("@/lib/service/direct-clusters"),
        import("@/lib/service/offshoot"),
        import("@/lib/access/local-actor"),
      ]);
      // Its connections stay open until the process ends, so that an interrupted operation can still release its lock.
      const installation = await withClusters(await openInstallation({ config, context, kubeconfig }), { kubeconfig });
      this.clusters = (installation.fleet?.all() ?? [installation]).map((each) => each.clusterName ?? DEFAULT_CLUSTER);
      this.beforeExit.push(() => installation.store.activity.flush());
      const others = this.clusters.length > 1 ? `, and on the others of ${installation.projects.file}` : "";
      this.sayWhere(`the cluster of the context ${installation.cluster.context}${others}`);
      return directOffshoot(installation, localActor(), this.signal);
    }

    const { baseUrl, token, login } = server;
    if (!/^https?:\/\/[^@\s]+$/i.test(baseUrl) || !URL.canParse(baseUrl))
      throw usageError(
        "OFFSHOOT_SERVER is not a server's address.",
        "Write it as https://offshoot.example.com, with no user or password. Unset it to work straight on the cluster.",
      );
    if (!token || /[^ -~]/.test(token))
      throw usageError(
        token
          ? "OFFSHOOT_TOKEN holds characters that no token has."
          : "OFFSHOOT_SERVER is set, but OFFSHOOT_TOKEN is not.",
        "Set it to an API token from the dashboard's Settings or to the server's OFFSHOOT_ADMIN_TOKEN, or run `offshoot login`.",
      );
    if (context !== undefined || kubeconfig !== undefined)
      throw usageError(
        "A cluster was named, but OFFSHOOT_SERVER is set and the server uses its own.",
        "Leave out --context and --kubeconfig, or unset OFFSHOOT_SERVER.",
      );
    if (login && Date.parse(login.expiresAt) <= Date.now()) throw loginEnded(login, `expired at ${login.expiresAt}`);
    this.login = login;
    this.sayWhere(`${readServerAddress(baseUrl)}${login ? ` as ${login.person}` : ""}`);
    if (config !== undefined)
      this.terminal.note("--config is not used: the server has its own projects.", (line) => [line]);
    const dial: ServerChoice["dial"] = async (...args) => (await import("@/lib/network/websocket")).dialServer(...args);
    const { httpOffshoot } = await import("@/lib/client/http");
    return httpOffshoot({ baseUrl, token, signal: this.signal, dial });
  }
}
