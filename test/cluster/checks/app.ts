import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "vitest";
import { documents, user } from "@/test/cluster/cli/harness";
import { deployment } from "@/test/support/objects";
import { startServer } from "@/test/support/server";

type Answer = (response: ServerResponse, request: IncomingMessage) => unknown;

export const answering =
  (status: number, body = "", headers = {}): Answer =>
  (response) =>
    response.writeHead(status, headers).end(body);

/** Stands where an environment's address leads, since the sandbox's pods do not run. */
export async function address({ onTestFinished }: TestContext, answer: Answer) {
  const app = { answer, asked: [] as string[], origin: "" };
  const server = createServer((request, response) => {
    app.asked.push(request.url!);
    app.answer(response, request);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  app.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return app;
}

/** A user whose folder has the project `shop`, with these keys and one Deployment. */
export function shopUser(context: TestContext, keys: object = {}) {
  const me = user(context);
  const project = { source: { directory: "." }, manifests: "app.yaml", ...keys };
  const config = me.write("offshoot.yaml", JSON.stringify({ projects: { shop: project } }));
  const manifests = (...objects: object[]) => me.write("app.yaml", documents(deployment("web"), ...objects));
  manifests();
  return {
    ...me,
    manifests,
    deploy: ["deploy", me.name, "--project", "shop", "--branch", "main"],
    status: () => me.json(0, ["status", me.name]),
    /** Starts a server, through which the user's commands go from then on. */
    async serve(replaced?: { port: number; token: string }) {
      const env = { OFFSHOOT_NAMESPACE: me.control, ...(replaced && { OFFSHOOT_ADMIN_TOKEN: replaced.token }) };
      const server = await startServer({ config, port: replaced?.port, env });
      context.onTestFinished(async () => void (await server.stop()));
      Object.assign(me.env, { OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token });
      return server;
    },
  };
}
