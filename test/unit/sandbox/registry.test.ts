import { describe, expect, it } from "vitest";
import { fullName, isWithheld, nameFault } from "@/lib/sandbox/node/registry";

const digest = `sha256:${"a".repeat(64)}`;

describe("the simulated registry", () => {
  it.each([
    ["redis", "docker.io/library/redis:latest"],
    ["acme/shop:1.2", "docker.io/acme/shop:1.2"],
    ["localhost:5000/shop", "localhost:5000/shop:latest"],
    [`busybox:1.38@${digest}`, `docker.io/library/busybox:1.38@${digest}`],
    ["registry.example.com/a/b__c/d-e:Fix_1", "registry.example.com/a/b__c/d-e:Fix_1"],
  ])("accepts %s and completes it as a runtime does", (image, full) => {
    expect(nameFault(image)).toBeUndefined();
    expect(fullName(image)).toBe(full);
  });

  it.each(["shop:feature/login", "shop:", "shop:${TAG}", "acme/Shop:1", "https://example.com/shop", "shop@sha256:12"])(
    "refuses the name %s",
    (image) => expect(nameFault(image)).toContain("invalid reference format"),
  );

  it("withholds an image for a whole part of its path, not for a word inside one", () => {
    const images = ["a.test/missing/web:1", "web:missing-1", "private/web", "missing-socks:1", "private.test/web"];
    expect(images.map(isWithheld)).toEqual([true, true, true, false, false]);
  });
});
