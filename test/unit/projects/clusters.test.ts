import { isAbsolute } from "node:path";
import { expect, it } from "vitest";
import { hasClusters } from "@/lib/config/clusters";
import { projectInfo } from "@/lib/config/project";
import { splitQualifiedName, withCluster } from "@/lib/model/cluster-names";
import { load, refusal } from "./fixtures";

const file = (clusters: string, cluster = "default") =>
  `clusters: ${clusters}\nprojects: {shop: {source: {directory: .}, cluster: ${cluster}}}`;

it("a project's cluster is a name or a list, and a kubeconfig's path starts at the file", async () => {
  const clusters = "{eu: {context: review-eu}, us: {kubeconfig: us.yaml}}";
  expect(projectInfo((await load(file(clusters, "eu"))).require("shop")).clusters).toEqual(["eu"]);
  const projects = await load(file(clusters, "[us, default]"));
  expect(projectInfo(projects.require("shop")).clusters).toEqual(["us", "default"]);
  expect(isAbsolute(projects.settings.clusters.us!.kubeconfig!)).toBe(true);
});

it("an entry for default alone makes no second cluster", async () => {
  expect(hasClusters((await load(file("{default: {}}"))).settings)).toBe(false);
});

it.each([
  [file("{eu: {context: a}}", "ue"), 'names "ue", which is not a cluster'],
  [file("{eu: {context: a}}", "[]"), "is empty"],
  [file("{eu: {context: a}, europe: {context: a}}"), "clusters.europe is the same cluster as eu"],
  [file("{eu: {}}"), "clusters.eu is the same cluster as default"],
  [file("{default: {context: a}}"), "is the cluster that the server runs with"],
  [file("{1st: {context: a}}"), "is not a name that a cluster can have"],
  [file("[eu]"), "clusters must be a map"],
])("refuses %j", async (text, message) => {
  expect((await refusal(load(text))).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

it("a name may say its cluster, which a revision is not taken for", () => {
  expect(splitQualifiedName("old.review@eu")).toEqual({ name: "old.review", cluster: "eu" });
  expect(splitQualifiedName("shop@3")).toEqual({ name: "shop@3" });
  expect([withCluster("shop", "eu"), withCluster("shop@us", "eu")]).toEqual(["shop@eu", "shop@us"]);
});
