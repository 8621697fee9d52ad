import { spawnSync } from "node:child_process";
import { Readable } from "node:stream";
import { expect, it } from "vitest";
import { wrapInShell } from "@/lib/kube/shell-wrapper";
import { CHANNEL, END_OF_INPUT, type Frame } from "@/lib/model/channels";

it.each([1, 7, 1000])(
  "a wrapped command keeps its words, exit code and errors, in frames of %i bytes",
  async (size) => {
    const { command, unwrap } = wrapInShell(["sh", "-c", `printf '%s\\036\\036' "$0" >&2; exit 3`, "a 'b' $c"]);
    const { status, stderr, error } = spawnSync("sh", command.slice(1), { input: Buffer.alloc(1_000_000) });
    expect([status, error]).toEqual([3, undefined]);

    const frames: Frame[] = [];
    for (let at = 0; at < stderr.length; at += size)
      frames.push({ channel: CHANNEL.stderr, data: stderr.subarray(at, at + size) });
    frames.push({ channel: CHANNEL.status, data: Buffer.alloc(0) });
    const sent: Frame[] = [];
    const channels = unwrap({ frames: Readable.from(frames), send: async (one) => void sent.push(one), close() {} });
    let shown = "";
    for await (const { data } of channels.frames) shown += Buffer.from(data).toString();
    await channels.send({ channel: CHANNEL.stdin, data: Buffer.from("late") });
    expect([shown, sent]).toEqual(["a 'b' $c\x1e\x1e", [END_OF_INPUT]]);
  },
);

it.runIf(process.platform === "linux")("a wrapped command has the variables whose names a shell does not take", () => {
  const env = { PATH: process.env.PATH, "discovery.type": "a *\n'b' $c\n", "-d": "", plain: "e\nf.g=h" };
  const { command } = wrapInShell([process.execPath, "-p", "JSON.stringify(process.env)"]);
  const seen = JSON.parse(spawnSync("sh", command.slice(1), { env, encoding: "utf8" }).stdout);
  expect(seen).toMatchObject(env);
  expect(seen["f.g"]).toBeUndefined();
});
