import { beforeEach, describe, expect, it, vi } from "vitest";
import { qualifyImage } from "@/lib/kube/image-name";
import { registryUrl } from "@/lib/sources/registry/client";
import { loginsFor, loginsIn } from "@/lib/sources/registry/logins";
import { mayAskRegistry, mayFollowRegistry, type NamedRegistries } from "@/lib/sources/registry/policy";
import { nextAddress } from "@/lib/sources/registry/request";
import { LOGIN, pullSecret } from "@/test/support/registry";

const logins = (...keys: string[]) => loginsIn(pullSecret("login", keys));
const server: NamedRegistries = { served: true, logins: [], images: [], addresses: [] };

// Nothing here sends a request.
beforeEach(() => void vi.stubEnv("OFFSHOOT_REGISTRIES", undefined));

it.each([
  ["redis:7", "https://registry-1.docker.io", "library/redis"],
  ["index.docker.io/acme/shop", "https://registry-1.docker.io", "acme/shop"],
  ["registry.example.com:5000/a/b:c", "https://registry.example.com:5000", "a/b"],
  ["localhost:5000/shop", "http://localhost:5000", "shop"],
])("%s is at %s, as %s", (image, origin, repository) => {
  const name = qualifyImage(image);
  expect([registryUrl(name.registry).origin, name.repository]).toEqual([origin, repository]);
});

describe("a pull Secret's login", () => {
  it.each([
    ["https://index.docker.io/v1/", "acme/shop", true],
    ["docker.io", "redis", true],
    ["https://index.docker.io/v1/", "registry.example.com/shop", false],
    ["*.example.com", "registry.example.com/shop", true],
    ["*.example.com", "a.b.example.com/shop", false],
    ["registry.example.com", "registry.example.com.example.org/shop", false],
    ["registry.example.com", "registry.example.com:5000/shop", false],
    ["registry.example.com/acme", "registry.example.com/acme/shop", true],
    ["registry.example.com/acme", "registry.example.com/other/shop", false],
  ])("for %s fits %s: %s", (key, image, fits) => {
    expect(loginsFor(qualifyImage(image), logins(key))).toEqual(fits ? [LOGIN] : []);
  });

  it("is read from the old format too, and from nothing that is not a pull Secret", () => {
    const data = { ".dockercfg": btoa('{"r.example.com": {"username": "ci", "password": "registry-password"}}') };
    const secret = { ...pullSecret("login", []), type: "kubernetes.io/dockercfg", data };
    expect(loginsIn(secret)).toEqual([{ registry: "r.example.com", prefix: "", basic: LOGIN }]);
    expect(loginsIn({ ...secret, type: "Opaque" })).toEqual([]);
    expect(loginsIn({ ...secret, data: { ".dockercfg": btoa("{") } })).toEqual([]);
  });
});

it.each<[Partial<NamedRegistries>, string, string]>([
  [{}, "r.example.com/shop:main", "unnamed"],
  [{ logins: logins("r.example.com") }, "r.example.com/shop:main", "yes"],
  [{ logins: logins("r.example.com") }, "r.example.com:8443/shop:main", "unnamed"],
  [{ logins: logins("r.example.com") }, "r.example.com/../admin:main", "never"],
  [{ images: ["r.example.com/shop:${BRANCH_SLUG}"] }, "r.example.com/api:main", "yes"],
  [{ images: ["shop:${BRANCH_SLUG}"] }, "shop:main", "yes"],
  [{ images: ["r.example.com${HOST}/shop"] }, "r.example.com/shop:main", "unnamed"],
  [{ images: ["${REGISTRY}/shop"] }, "shop:main", "unnamed"],
  [{ addresses: ["oci://r.example.com/acme"] }, "r.example.com/acme/shop:main", "yes"],
  [{ addresses: ["oci://r.example.com/acme"] }, "r.example.com/other/shop:main", "unnamed"],
  [{ served: false }, "r.example.com/shop:main", "yes"],
  [{ served: false }, "shop:main", "unnamed"],
  [{ served: false }, "docker.io/acme/shop:main", "yes"],
])("with %j, asking about %s is: %s", (named, image, verdict) => {
  expect(mayAskRegistry({ ...server, ...named }, image)).toBe(verdict);
});

it.each<[Partial<NamedRegistries>, string, string, boolean]>([
  [{}, "redis", "https://auth.docker.io/token", true],
  [{}, "r.example.com/shop", "https://auth.docker.io/token", false],
  [{ source: "https://git.example.com/acme/shop.git" }, "r.example.com/shop", "https://git.example.com/jwt/auth", true],
  [{ source: "git@git.example.com:acme/shop.git" }, "r.example.com/shop", "https://git.example.com/jwt/auth", true],
  [{ source: "git@git.example.com:acme/shop.git" }, "r.example.com/shop", "https://git.example.com:444/", false],
  [{ addresses: ["https://auth.example.com"] }, "r.example.com/shop", "https://auth.example.com/token", true],
  [{ served: false }, "r.example.com/shop", "https://auth.example.com/token", true],
])("with %j, the registry of %s may point to %s: %s", (named, image, url, may) => {
  expect(mayFollowRegistry({ ...server, ...named }, qualifyImage(image), new URL(url))).toBe(may);
});

it.each(["http://r.example.com/token", "http://127.0.0.1:1/token"])("HTTPS does not lead to %s", (url) => {
  expect(() => nextAddress(url, new URL("https://r.example.com"), { mayFollow: () => true })).toThrow("HTTPS");
});

it("OFFSHOOT_REGISTRIES leaves out every other host, whatever names it", () => {
  vi.stubEnv("OFFSHOOT_REGISTRIES", "r.example.com, docker.io");
  const direct = { ...server, served: false };
  const images = ["r.example.com:5000/shop", "docker.io/acme/shop", "other.example.com/shop"];
  expect(images.map((image) => mayAskRegistry(direct, image))).toEqual(["yes", "yes", "never"]);
  expect(mayFollowRegistry(direct, qualifyImage(images[0]!), new URL("https://other.example.com"))).toBe(false);
});
