import { expect, test } from "vitest";
import { canonicalJson, checksum } from "@/lib/stack/checksum";

test("the canonical form sorts keys at every depth and keeps the order of lists", () => {
  const value = JSON.parse('{"b":[{"z":1,"a":null},2],"__proto__":{"y":"é"},"10":true,"9":false,"B":""}');
  expect(canonicalJson({ ...value, left: undefined })).toBe(
    '{"9":false,"10":true,"B":"","__proto__":{"y":"é"},"b":[{"a":null,"z":1},2]}',
  );
});

test("a checksum is the HMAC that stored objects carry", () => {
  expect(checksum("key", { b: 1, a: 2 })).toBe("a433fc865606bb34d2739757c3cca7d8cd470625170a52491c83a597200cf421");
});
