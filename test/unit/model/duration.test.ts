import fc from "fast-check";
import { expect, it } from "vitest";
import { Duration, parseDuration } from "@/lib/model/duration";

const seeded = { seed: 8, numRuns: 2000 };
const units = Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 });

it("a duration is the sum of its parts, however it is spaced or capitalised", () => {
  const part = fc.tuple(fc.integer({ min: 1, max: 99 }), fc.constantFrom(...units));
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 5 }), fc.constantFrom("", " "), (parts, space) => {
      const text = parts.map(([amount, [unit]]) => `${amount}${space}${unit}`).join(space);
      const sum = parts.reduce((total, [amount, [, size]]) => total + amount * size, 0);
      expect([parseDuration(text), parseDuration(text.toUpperCase())]).toEqual([sum, sum]);
    }),
    seeded,
  );
});

it("any text gives a time from 1 ms to ten years, or an error with a fix, and the schema agrees", () => {
  const pieces = fc.constantFrom(..."0159.-+e smhdwy\n٣", "ms", "99999", "Infinity");
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: pieces, maxLength: 5 }), fc.string({ unit: "binary" })), (text) => {
      if (Duration.safeParse(text).success) {
        expect(parseDuration(text)).toSatisfy(
          (time: number) => Number.isInteger(time) && time >= 1 && time <= 3650 * 86_400_000,
        );
      } else {
        expect(() => parseDuration(text)).toThrow(
          expect.objectContaining({ code: "bad-duration", fix: expect.any(String) }),
        );
      }
    }),
    seeded,
  );
});

it.each(["1 5m", "1 .5h", "5m s", "3", "-1d", "0s"])("%j is refused, and not read as something else", (text) => {
  expect(Duration.safeParse(text).success).toBe(false);
});
