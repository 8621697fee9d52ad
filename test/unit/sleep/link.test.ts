import { expect, test } from "vitest";
import { destinationOf } from "@/lib/model/go";

test.each([
  ["https://app.test", "/go/one", "https://app.test/"],
  ["https://app.test/shop?lang=de", "/go/one/", "https://app.test/shop?lang=de"],
  [
    "https://app.test/shop/?lang=de",
    "/go/one/cart/?item=a%2Fb#top",
    "https://app.test/shop/cart/?lang=de&item=a%2Fb#top",
  ],
  ["https://app.test", "/go/one//other.test/x", "https://app.test//other.test/x"],
  ["https://app.test", "/go/one/@other.test", "https://app.test/@other.test"],
  ["ftp://app.test", "/go/one", undefined],
  [null, "/go/one", undefined],
])("with the address %s, %s leads to %s", (address, link, expected) => {
  expect(destinationOf(address, link)).toBe(expected);
});
