import { expect, test } from "vitest";
import { destinationOf, goPath } from "@/lib/model/go";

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
  ["https://app.test", "/go/one/a//100%??flag&a=1&b=2&a=3", "https://app.test/a//100%??flag&a=1&b=2&a=3"],
  ["https://app.test/#/home", "/go/one?", "https://app.test/?#/home"],
  [null, `${goPath("one", "Mail / news")}/inbox`, "https://mail.test/inbox"],
  ["https://app.test", "/go/one~constructor", undefined],
  ["ftp://app.test", "/go/one", undefined],
  [null, "/go/one", undefined],
])("with the address %s, %s leads to %s", (address, link, expected) => {
  expect(destinationOf({ url: address, links: { "Mail / news": "https://mail.test" } }, link)).toBe(expected);
});
