import { it } from "vitest";
import { documents, user } from "@/test/cluster/cli/harness";
import { job, object, workload } from "@/test/real-node/environment";
import { eventually, kubectl } from "@/test/support/kubectl";

it("real containers get their variables as plain text, and a Job's log comes while it runs, and whole", async (context) => {
  const { expect } = context;
  const me = user(context);
  const env = [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }];
  // The runtime may drop the end of a burst that a container prints as it exits, hence the last pause.
  const report = job("report", {
    command: ["sh", "-c", 'echo "begun $KEY"; sleep "${NAP:-0}"; seq 20000; sleep 2; exit ${CODE:-0}'],
  });
  const cronJob = object("batch/v1", "CronJob", "report", {
    spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: (report as any).spec } },
  });
  const manifests = documents(
    workload("Deployment", "web", { env }),
    job("seed", { command: ["echo", "seeded"] }),
    cronJob,
  );
  await me.run(0, ["deploy", me.name, "-f", me.write("app.yaml", manifests)]);
  expect((await me.run(0, ["run", me.name, "job/seed"])).stdout).toBe("seeded\n");

  const text = "$(POD) ${HOME} $$ $$(POD) 'a' \"b\"\nsecond line";
  const secret = "s3cret-$(POD)-value";
  await me.run(0, ["env", me.name, "web", "POD=mine", `TEXT=${text}`, "--secret", "KEY"], secret);
  const printenv = ["-n", me.name, "exec", "deploy/web", "--", "sh", "-c", 'printf "%s|" "$POD" "$TEXT" "$KEY"'];
  await eventually(async () => expect(await kubectl(printenv)).toBe(`mine|${text}|${secret}|`));

  await me.run(0, ["env", me.name, "cronjob/report", "NAP=4", "CODE=3", "--secret", "KEY"], secret);
  const running = me.start("run", me.name, "cronjob/report");
  await eventually(() => expect(running.output.stdout).toBe("begun (hidden)\n"));
  const { code, stdout, stderr } = await running.ended;
  expect(stdout).toBe(`begun (hidden)\n${Array.from({ length: 20_000 }, (_, index) => `${index + 1}\n`).join("")}`);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/code 3/)]);
  expect((await me.json(0, ["status", me.name])).status).toBe("ready");
});
