import { randomBytes } from "node:crypto";
import { Transform, Writable } from "node:stream";
import type { Cluster } from "@/lib/kube/cluster";
import { execInPod } from "@/lib/kube/exec";
import type { KubeObject } from "@/lib/kube/object";
import { OffshootError } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import type { CommandStreams } from "@/lib/network/attach";
import { HELPER_CONTAINER } from "./helper-pods";

/** A volume, as a helper pod has it mounted. */
export interface Mounted {
  pod: KubeObject;
  path: string;
}

interface Transfer {
  /** The claim, as messages name it. */
  label: string;
  from: Mounted;
  to: Mounted;
}

/** Characters of a command's output. A branch decides what is in a volume, so nothing may grow with it. */
const KEPT_OUTPUT = 64 * 1024;
/** The file system's own folder does not count. */
const FILES = "find . -mindepth 1 -path ./lost+found -prune -o";

/** Each runs at the top of a volume. */
const volumeScripts = {
  /** For each owner, type and mode: how many there are, and the bytes of the regular files. No archive holds a socket. */
  census: `${FILES} ! -type s -exec stat -c '%u:%g %A %s' {} + | awk '{ k = $1 " " $2; n[k]++; s[k] += $2 ~ /^-/ ? $3 : 0 } END { for (k in n) printf "%s %.0f %.0f\\n", k, n[k], s[k] }' | sort`,
  empty: "find . -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf {} +",
  // Only root may read lost+found, and not every BusyBox has --exclude.
  pack: `set -- .
    if [ -d lost+found ] && [ ! -r lost+found ]; then
      set --
      for f in ./* ./.[!.]* ./..?*; do
        if [ "$f" != ./lost+found ] && [ -e "$f" -o -L "$f" ]; then set -- "$@" "$f"; fi
      done
      [ $# -gt 0 ] || set -- --no-recursion .
    fi
    tar --numeric-owner -cf - "$@"`,
  unpack: "tar --numeric-owner -xpf - && sync",
  listOwners: (tests: string[]): string =>
    `${FILES} ! -type s \\( ${tests.join(" -o ")} \\) -exec sh -c 'for f; do printf "%s\\0%s\\0" "$(stat -c %u:%g "$f")" "$f"; done' sh {} +`,
  setOwners: "xargs -0 -r -n 2 chown -h",
};

/** What the seven octal digits of a tar header hold. */
const LARGEST_ID = 0o7777777;

/** Tests for `find`. BusyBox's tar gives a symbolic link to whoever unpacks it, and cuts a large id short. */
function ownersLostByTar(census: string[]): string[] {
  const tests = census.flatMap((line) => {
    const [user = 0, group = 0] = line.split(/[: ]/, 2).map(Number);
    return [
      line.includes(" l") && "-type l",
      user > LARGEST_ID && `-user ${user}`,
      group > LARGEST_ID && `-group ${group}`,
    ];
  });
  return [...new Set(tests.filter((test) => test !== false))];
}

function failed(label: string, why: string, evidence: string[], fix: string): OffshootError {
  const found = problem({
    code: "copy-failed",
    object: label,
    message: `${label} was not copied: ${why}.`,
    evidence,
    fix,
  });
  return new OffshootError({ class: "conflict", ...found, problems: [found] });
}

function collector(): Writable & { text: string } {
  const sink = Object.assign(new Writable(), { text: "" });
  sink._write = (chunk: Buffer, _encoding, done) => {
    sink.text = (sink.text + chunk.toString()).slice(-KEPT_OUTPUT);
    done();
  };
  return sink;
}

const USER_ADVICE =
  "Where Pod Security is restricted, the copy runs as the workload's runAsUser and fsGroup, which must own all the files.";

async function run(
  cluster: Cluster,
  label: string,
  at: Mounted,
  script: string,
  streams: CommandStreams = {},
): Promise<string> {
  const [stdout, stderr] = [collector(), collector()];
  const { namespace = "", name: pod } = at.pod.metadata;
  const command = ["sh", "-c", `cd ${at.path} || exit; ${script}`];
  const code = await execInPod(
    cluster,
    { namespace, pod, container: HELPER_CONTAINER, command },
    { stdout, stderr, ...streams },
  );
  if (code === 0) return stdout.text;
  const evidence = stderr.text.split("\n").filter(Boolean).slice(-5);
  const fix = `Check that the clone's claim is large enough, and clone again. ${USER_ADVICE}`;
  throw failed(
    label,
    `its helper pod in ${namespace} ended with exit code ${code}`,
    evidence.map((line) => line.slice(0, 300)),
    fix,
  );
}

/** Feeds one script's output to another, no faster than that one reads. If either fails, both stop. */
async function pipe(
  cluster: Cluster,
  { label, from, to }: Transfer,
  [read, write]: [string, string],
  onBytes?: (bytes: number) => void,
): Promise<void> {
  const stop = new AbortController();
  const stoppable = cluster.until(stop.signal);
  const through = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      onBytes?.(chunk.length);
      done(null, chunk);
    },
  });
  // The side that failed says why.
  through.on("error", () => undefined);
  await Promise.all([
    run(stoppable, label, from, read, { stdout: through }).then(() => through.end()),
    run(stoppable, label, to, write, { stdin: through }),
  ]).finally(() => stop.abort());
}

/** Some provisioners give two claims of one name the same folder, and emptying the one would then empty the other. */
async function refuseSameStorage(cluster: Cluster, { label, from, to }: Transfer): Promise<void> {
  const marker = `.offshoot-${randomBytes(8).toString("hex")}`;
  await run(cluster, label, to, `: >${marker}`);
  const seen = await run(cluster, label, from, `if [ -e ${marker} ]; then echo seen; fi`);
  await run(cluster, label, to, `rm ${marker}`);
  if (seen)
    throw failed(
      label,
      "the clone's claim is the very same storage",
      [],
      "Use a storage class that gives each claim a volume of its own.",
    );
}

/** Copies a volume's files, and checks that the same arrived. Gives their bytes. */
export async function transferVolume(
  cluster: Cluster,
  transfer: Transfer,
  onProgress: (bytes: number, total: number) => void,
): Promise<number> {
  const { label, from, to } = transfer;
  const censusOf = async (at: Mounted): Promise<string[]> =>
    (await run(cluster, label, at, volumeScripts.census)).split("\n").filter(Boolean);
  await refuseSameStorage(cluster, transfer);
  const [expected] = await Promise.all([censusOf(from), run(cluster, label, to, volumeScripts.empty)]);
  const total = expected.reduce((sum, line) => sum + (Number(line.split(" ")[3]) || 0), 0);
  let sent = 0;
  const { pack, unpack, listOwners, setOwners } = volumeScripts;
  await pipe(cluster, transfer, [pack, unpack], (bytes) => onProgress(Math.min((sent += bytes), total), total));
  const lost = ownersLostByTar(expected);
  if (lost.length > 0) await pipe(cluster, transfer, [listOwners(lost), setOwners]);
  const arrived = await censusOf(to);
  if (arrived.join() === expected.join()) return total;
  const only = (side: string, lines: string[], others: string[]): string[] =>
    lines
      .filter((line) => !others.includes(line))
      .slice(0, 3)
      .map((line) => {
        const [owner, mode, files, bytes] = line.split(" ");
        return `${side} has ${files} of ${owner} ${mode}, with ${bytes} bytes.`;
      });
  const evidence = [...only("The source", expected, arrived), ...only("The copy", arrived, expected)];
  throw failed(
    label,
    "the copy differs in owners, modes or sizes",
    evidence,
    `Use storage that keeps owners and modes. ${USER_ADVICE}`,
  );
}
