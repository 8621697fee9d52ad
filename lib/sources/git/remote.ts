import { existsSync } from "node:fs";
import { join } from "node:path";
import { OffshootError } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import type { GitHubApp } from "@/lib/sources/github-app";
import { git, GitFailure, type GitOptions } from "./command";

export interface RemoteConfig {
  git: string;
  tokenEnv?: string;
  /** Gives the token, in the place of `tokenEnv`. */
  app?: GitHubApp;
  /** The component that offshoot.yaml gives this address for, unless it is the source's. */
  component?: string;
  /** The source whose branch named this address. */
  submoduleOf?: RemoteConfig;
}

/** Git runs this through a shell, which takes the token from its environment. It answers `get`, and stores nothing. */
const helper = `!f() { test "$1" != get || printf 'username=%s\\npassword=%s\\n' "$OFFSHOOT_GIT_USER" "$OFFSHOOT_GIT_TOKEN"; }; f`;

interface Cause {
  words: RegExp;
  code: string;
  message: (address: string) => string;
  fix: (remote: RemoteConfig) => string;
}

const keyOf = ({ component }: RemoteConfig): string => (component ? `components.${component}` : "source");

function credentialsFix(remote: RemoteConfig): string {
  const { git: address, tokenEnv, app } = remote;
  if (app) return "Give the GitHub App the right to read the repository's contents.";
  if (tokenEnv) return `Check that the token in ${tokenEnv} has not expired and may read this repository.`;
  if (/^https?:/i.test(address))
    return `Put a token that may read it in an environment variable, and name that variable in ${keyOf(remote)}.tokenEnv.`;
  return "Give the user that runs Offshoot an SSH key that may read it, with no passphrase or in an agent.";
}

/** The first that matches is taken. */
const causes: Cause[] = [
  {
    words: /Host key verification failed/,
    code: "git-address",
    message: (address) => `The SSH host key of ${address} is not known, or has changed.`,
    fix: () => "Check the host's key, and add it to ~/.ssh/known_hosts of the user that runs Offshoot.",
  },
  {
    words:
      /Authentication failed|could not read (Username|Password)|returned error: 40[13]|Permission denied \(|Access denied/,
    code: "git-credentials",
    message: (address) => `${address} needs credentials, and did not get any that it accepts.`,
    fix: credentialsFix,
  },
  {
    words: /certificate (verification|problem|subject)|SSL: /i,
    code: "git-address",
    message: (address) => `The certificate of ${address} is not trusted.`,
    fix: () => "Check the address. For a private authority, set GIT_SSL_CAINFO to its certificate's file.",
  },
  {
    words: /dubious ownership/,
    code: "git-address",
    message: (address) => `${address} belongs to another user, so Git will not read it.`,
    fix: () => "If you trust it, add it to Git's safe.directory setting.",
  },
  {
    words:
      /repository .*not found|could not be found|does not appear to be a git repo|is this a git repository|returned error: 404|remote helper for|url base from redirection|transport '.*' not allowed|strange (host|path)name/i,
    code: "git-address",
    message: (address) => `There is no Git repository at ${address}.`,
    fix: (remote) =>
      `Correct the address in ${keyOf(remote)}.git.${remote.git.includes(":") ? " A private repository also looks like this to credentials that may not read it." : ""}`,
  },
  {
    words:
      /unable to access '\w+:|Could not resolve|unable to (connect|look up)|ssh: |RPC failed|Could not read from remote/,
    code: "git-unreachable",
    message: (address) => `The address ${address} cannot be reached.`,
    fix: (remote) => `Check the address in ${keyOf(remote)}.git, the network and any proxy, then try again.`,
  },
];

/** As a pipeline's clone is. With a filter, a Git that does not know GIT_NO_LAZY_FETCH never ends a fetch from one. */
function isShallowFolder(address: string): boolean {
  return ["shallow", ".git/shallow"].some((file) => existsSync(join(address.replace(/^file:\/\//, ""), file)));
}

/** Talks to one remote. The user's own Git settings apply, since they may hold its proxy, keys or credentials. */
export class Remote {
  /** Safe to show: people put tokens in the place of the user's name. */
  readonly address: string;

  constructor(private readonly config: RemoteConfig) {
    this.address = config.git.replace(/^(https?:\/\/)[^/]*@/i, "$1");
  }

  /** Runs `git COMMAND -- ADDRESS REFS`. Throws an OffshootError when the remote is at fault, else a GitFailure. */
  async ask(
    gitDirectory: string,
    command: string[],
    refs: string[],
    { filter: wanted, ...options }: GitOptions & { filter?: string } = {},
  ): Promise<string> {
    const { config = [], env = {} } = await this.credentials();
    const filter = wanted && !isShallowFolder(this.config.git) ? wanted : undefined;
    const stalls = ["http.lowSpeedLimit=1", "http.lowSpeedTime=60"];
    const redirects = this.config.submoduleOf ? ["http.followRedirects=false"] : [];
    // Only a named promisor remote takes a filter. It is named for this run alone, so no other run fetches by itself.
    const promisor = filter ? [`url=${this.config.git}`, "promisor=true", `partialCloneFilter=${filter}`] : [];
    const named = promisor.map((setting) => `remote.offshoot.${setting}`);
    try {
      const all = {
        ...options,
        env,
        config: [...stalls, ...redirects, ...named, ...config, ...(options.config ?? [])],
      };
      return (await git(gitDirectory, [...command, "--", filter ? "offshoot" : this.config.git, ...refs], all)).stdout;
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      const token = env.OFFSHOOT_GIT_TOKEN;
      const words = error.message.replace(/(https?:\/\/)[^/\s]*@/gi, "$1");
      throw this.explain(token ? words.replaceAll(token, "(hidden)") : words);
    }
  }

  private async credentials(): Promise<GitOptions> {
    const { git: address, tokenEnv, app } = this.config;
    if (tokenEnv === undefined && !app) return {};
    const token = app ? await app.token() : process.env[tokenEnv ?? ""]?.trim();
    if (!token || /[\r\n]/.test(token))
      throw new OffshootError({
        class: "invalid",
        code: "git-credentials",
        message: `${tokenEnv}, which holds the credentials for ${this.address}, ${token ? "has several lines" : "is not set"}.`,
        fix: `Set ${tokenEnv} to a token that may read the repository, where Offshoot runs.`,
      });
    const [, scheme, user = app ? "x-access-token" : "oauth2", host] =
      /^(https?):\/\/(?:([^/]*)@)?([^/]*)/i.exec(address) ?? [];
    return {
      // The empty entry turns off the user's helpers, which would save the token. Ours answers for this host alone.
      config: ["credential.helper=", `credential.${scheme}://${host}.helper=${helper}`],
      env: { OFFSHOOT_GIT_USER: user.replaceAll("%40", "@"), OFFSHOOT_GIT_TOKEN: token },
    };
  }

  private explain(words: string): Error {
    const cause = causes.find((candidate) => candidate.words.test(words));
    if (!cause) return new GitFailure(words);
    const details = { code: cause.code, message: cause.message(this.address), fix: cause.fix(this.config) };
    return new OffshootError({
      ...details,
      class: cause.code === "git-unreachable" ? "unavailable" : "invalid",
      problems: [problem({ ...details, evidence: words.split(/[\r\n]+/).slice(0, 3) })],
    });
  }
}
