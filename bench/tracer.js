import { ChildProcess } from "node:child_process";
import { writeFileSync } from "node:fs";
import { ClientRequest } from "node:http";

// Loaded into the server with --import. It keeps each request to the cluster and each program that is run in memory,
// and writes them to BENCH_TRACE at the end. trace.ts has their shapes.

/** @type {{ requests: object[], programs: object[] }} */
const trace = { requests: [], programs: [] };
const now = () => performance.timeOrigin + performance.now();

/**
 * @param {object} prototype
 * @param {string} method
 * @param {(target: any, argument: any) => void} note
 */
function before(prototype, method, note) {
  const original = Reflect.get(prototype, method);
  /** @this {unknown} @param {unknown[]} args */
  function noting(...args) {
    note(this, args[0]);
    return original.apply(this, args);
  }
  Reflect.set(prototype, method, noting);
}

before(ClientRequest.prototype, "end", (/** @type {ClientRequest} */ request, body) => {
  const { method, path, protocol } = request;
  if (protocol !== "https:" || /[?&]watch=/.test(path)) return;
  const headers = { accept: request.getHeader("accept"), "content-type": request.getHeader("content-type") };
  const start = now();
  request.once("response", (response) =>
    response.once("end", () =>
      trace.requests.push({
        method,
        path,
        headers,
        body: body?.toString(),
        code: response.statusCode,
        start,
        end: now(),
      }),
    ),
  );
});

before(ChildProcess.prototype, "spawn", (/** @type {ChildProcess} */ child, { args }) => {
  const start = now();
  child.once("exit", () => trace.programs.push({ args, start, end: now() }));
});

process.once("exit", () => writeFileSync(process.env.BENCH_TRACE ?? "", JSON.stringify(trace)));
