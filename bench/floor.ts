import { Agent, request, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { median, ms, timed } from "./figures";
import { settle, type Rig } from "./rig";
import { commandOf, during, type Interval, type Trace, type TracedRequest } from "./trace";

type Versioned = { metadata?: { name?: string; uid?: string; resourceVersion?: string }; preconditions?: object };
type Call = Pick<TracedRequest, "method" | "path"> & Partial<Pick<TracedRequest, "headers" | "body">>;

/** One deploy or preview through a server. `change` is a text that only its change has. */
export type Run = Interval & { change: string };

const FLOOR_ROUNDS = 3;

/** Sends a server's requests again from bare `node:https`. They write, so the server must have stopped. */
class Replayer {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly config = new KubeConfig();
  private readonly credentials: RequestOptions = {};
  /** By path: the last answer about each object that is written. */
  private readonly known = new Map<string, string>();

  constructor(kubeconfig: string) {
    this.config.loadFromFile(kubeconfig);
  }

  /**
   * Each request starts once all have ended that had ended before it in the trace. `programs` takes the place of the
   * fetch and the render. `rewrite` makes the change a new one, so that the cluster has the same work.
   */
  async time(trace: Trace, rewrite: (body: string) => string, programs?: () => Promise<unknown>): Promise<number> {
    await this.config.applyToHTTPSOptions(this.credentials);
    for (const call of trace.requests.filter(({ body }) => body)) {
      const creates = call.method === "POST" && call.code < 300 && !call.path.includes("dryRun");
      await this.send({ method: creates ? "DELETE" : "GET", path: objectPath(call) });
    }
    const steps: (Interval & { run(): Promise<unknown> })[] = trace.requests.map((call) => ({
      ...call,
      run: () => this.repeat({ ...call, body: call.body && rewrite(call.body) }),
    }));
    const render = trace.programs.findLast(({ args }) => !commandOf(args).startsWith("git "));
    if (render && programs) steps.push({ start: trace.programs[0]?.start ?? 0, end: render.end, run: programs });
    return timed(() => {
      const begun = new Map<Interval, Promise<unknown>>();
      for (const step of steps.sort((a, b) => a.start - b.start)) {
        const awaited = [...begun].flatMap(([{ end }, done]) => (end <= step.start ? done : []));
        begun.set(step, Promise.all(awaited).then(step.run));
      }
      return Promise.all(begun.values());
    });
  }

  close(): void {
    this.agent.destroy();
  }

  private async repeat(call: TracedRequest): Promise<void> {
    const body = call.body && this.withCurrentVersion(call.body, objectPath(call));
    const code = await this.send({ ...call, body });
    // An old revision has been dropped since.
    if (code >= 300 && code !== call.code && !(code === 404 && /GET|DELETE/.test(call.method)))
      throw new Error(`${call.method} ${call.path} gave ${code} when it was sent again`);
  }

  private withCurrentVersion(body: string, path: string): string {
    const object: Versioned = JSON.parse(body);
    const { metadata }: Versioned = JSON.parse(this.known.get(path) ?? "{}");
    for (const field of ["uid", "resourceVersion"] as const)
      if (object.metadata?.[field]) object.metadata[field] = metadata?.[field];
    delete object.preconditions;
    return JSON.stringify(object);
  }

  private send(call: Call): Promise<number> {
    const { method, path, body } = call;
    const headers = { ...call.headers, ...this.credentials.headers, "content-length": Buffer.byteLength(body ?? "") };
    const options = { ...this.credentials, agent: this.agent, method, headers };
    return new Promise((resolve, reject) => {
      request(`${this.config.getCurrentCluster()?.server}${path}`, options, async (response) => {
        const [answer, code = 500] = [await text(response), response.statusCode];
        if (code < 300 && !path.includes("dryRun")) this.known.set(objectPath(call), answer);
        resolve(code);
      })
        .on("error", reject)
        .end(body);
    });
  }
}

function objectPath({ method, path, body = "{}" }: Call): string {
  const [bare = ""] = path.split("?");
  return method === "POST" ? `${bare}/${(JSON.parse(body) as Versioned).metadata?.name}` : bare;
}

/** The time of a run's requests with no code of ours around them, in words. `programs` readies one round's programs. */
export async function floorOf(
  rig: Rig,
  trace: Trace,
  run: Run,
  namespace: string,
  programs?: () => Promise<() => Promise<unknown>>,
): Promise<string> {
  const replayer = new Replayer(rig.kubeconfig);
  const times: number[] = [];
  try {
    for (let round = -1; round < FLOOR_ROUNDS; round++) {
      const rewrite = (body: string): string => body.replaceAll(run.change, `floor-${run.change}${round}`);
      const time = await replayer.time(during(trace, run), rewrite, await programs?.());
      if (round >= 0) times.push(time);
      await settle(rig, namespace);
    }
    return `floor ${ms(median(times))}`;
  } catch (error) {
    return `no floor: ${String(error)}`;
  } finally {
    replayer.close();
  }
}
