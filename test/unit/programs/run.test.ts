import { createServer, type AddressInfo, type Socket } from "node:net";
import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { outputOf, runProgram, type ProgramOptions } from "@/lib/programs/run";

const node = (script: string, options?: ProgramOptions, ...args: string[]) =>
  runProgram(process.execPath, ["-e", script, ...args], options);

describe.concurrent("running a program", () => {
  it("passes arguments and input as they are, and gives the exit code with both outputs", async () => {
    const script = "process.stdin.pipe(process.stdout); console.error(process.argv[1]); process.exitCode = 3";
    const result = await node(script, { input: "größe" }, "$(touch x); 'a b'");
    expect(result).toMatchObject({ code: 3, stdout: "größe", stderr: "$(touch x); 'a b'\n" });
  });

  it("gives an isolated program only the variables that it is handed", async () => {
    const options = { isolated: true, env: { ONLY: "this" } };
    expect((await node("console.log(process.env.ONLY, process.env.PATH)", options)).stdout).toBe("this undefined\n");
  });

  it("names a program that is not installed", async () => {
    await expect(runProgram("no-such-program", [])).rejects.toMatchObject({
      code: "program-missing",
      message: "The program no-such-program was not found.",
    });
  });

  it("ends a program at its time limit", async () => {
    await expect(node("setInterval(() => {}, 1000)", { timeoutMs: 100 })).rejects.toMatchObject({
      code: "program-timeout",
    });
  });

  it("ends a program that writes without end", async () => {
    const flood = node("setInterval(() => console.log('x'.repeat(1000)), 1)", { maxOutputBytes: 5000 });
    await expect(flood).rejects.toMatchObject({ code: "program-output", message: expect.stringContaining("5,000") });
  });

  it("ends what the program started too, when it is aborted", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const grandchild = `net.connect(${(server.address() as AddressInfo).port}, "127.0.0.1")`;
    const abort = new AbortController();
    const script = "child_process.spawn(process.execPath, ['-e', process.argv[1]], { stdio: 'inherit' })";
    const running = node(script, { signal: abort.signal }, grandchild);
    const [socket] = (await once(server, "connection")) as [Socket];
    const gone = once(socket.resume(), "close");
    abort.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
    await gone;
    server.close();
  });

  it("quotes a program that had to succeed and did not", async () => {
    await expect(outputOf(process.execPath, ["-e", "console.error('no room'); process.exit(2)"])).rejects.toMatchObject(
      {
        code: "program-failed",
        message: expect.stringMatching(/exit code 2: no room$/),
      },
    );
  });
});
