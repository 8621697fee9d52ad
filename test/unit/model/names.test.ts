import { expect, test } from "vitest";
import { fullTitleOf, type Named } from "@/lib/model/names";
import { environmentName, withOwnNames } from "@/lib/sources/names";

const of = (project: string, name = environmentName({ name: project }, "main")): Named => ({
  name,
  project,
  branch: "main",
});
const fork = { fork: true, sourceBranch: "main", reference: "#7" };

test.each<[Named, string]>([
  [of("shop"), "main"],
  [of("blog"), "main (blog)"],
  [of("shop", "shop-main-fulldata"), "main (shop-main-fulldata)"],
  [of("blog", "full"), "main (full, blog)"],
  [{ ...of("shop"), request: fork }, "main (fork #7)"],
  [of("shop", "namespace_review-main"), "main (review-main)"],
  [{ name: "web.staging", branch: null }, "web (staging)"],
  [{ name: "leftover_web", branch: null }, "web (leftover)"],
  [{ name: "web", branch: null }, "web"],
])("where shop is the only project, %o reads as %s", (environment, title) => {
  expect(withOwnNames([environment]).map((named) => fullTitleOf(named, "shop"))).toEqual([title]);
});
