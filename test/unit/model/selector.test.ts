import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isOffshootError } from "@/lib/model/error";
import { checkLabels, matchesSelector, parseSelector } from "@/lib/model/selector";

const matches = (selector: string, labels: Record<string, string>) => matchesSelector(parseSelector(selector), labels);
const seeded = { seed: 20261225, numRuns: 1000 };

describe("a label selector", () => {
  const labels = { team: "checkout", "example.com/tier": "qa", size: "12", empty: "", in: "notin" };

  it.each([
    ["", true],
    ["team=checkout", true],
    ["team==checkout", true],
    ["team=Checkout", false],
    ["team!=checkout", false],
    ["other!=checkout", true],
    [" team = checkout , example.com/tier in ( qa , dev ) ", true],
    ["team in(search)", false],
    ["team notin (search,checkout)", false],
    ["other notin (a)", true],
    ["team", true],
    ["!team", false],
    ["!other", true],
    ["empty=", true],
    ["other=", false],
    ["empty in ()", true],
    ["empty=,team", true],
    ["size>9", true],
    ["size<12", false],
    ["team>1", false],
    ["in in (notin)", true],
    ["constructor", false],
  ])("%j gives %s", (selector, expected) => {
    expect(matches(selector, labels)).toBe(expected);
  });

  it.each([
    ["team in qa", 'values in parentheses must come after "in", not "qa"'],
    ["team in (qa", "closing parenthesis"],
    ["team=a,", 'a key must come after ","'],
    ["=a", "a key must come at the start"],
    ["team=a b", 'a comma must come after "a"'],
    ["team checkout", "one of = != in notin"],
    ["!team=a", "a comma must come"],
    ["size>big", "a whole number"],
    ["branch=fix/login", 'the value "fix/login" may have only'],
    ["Example.com/a", "lower-case domain name"],
  ])("%j is refused with what is wrong", (selector, fault) => {
    expect(() => parseSelector(selector)).toThrow(fault);
  });

  it("means the same however it is spaced, and each condition is the opposite of its negation", () => {
    const key = fc.constantFrom("a", "in", "x.y/z", "toString");
    const value = fc.constantFrom("", "1", "notin", "v-1.2");
    const space = fc.constantFrom("", " ", "\t  ");
    const values = fc.array(value, { minLength: 1 });
    fc.assert(
      fc.property(fc.dictionary(key, value), key, values, space, (given, k, vs, _) => {
        const actual = new Map(Object.entries(given)).get(k);
        const set = `${_}(${_}${vs.join(`${_},${_}`)}${_})`;
        expect(matches(`${_}${k} in${set}`, given)).toBe(vs.some((v) => v === actual));
        expect(matches(`${k} notin${set}${_}`, given)).toBe(vs.every((v) => v !== actual));
        expect(matches(`${k}${_}=${_}${vs[0]}`, given)).toBe(actual === vs[0]);
        expect(matches(vs.map((v) => `${k}${_}!=${v}`).join(`${_},`), given)).toBe(vs.every((v) => v !== actual));
        expect(matches(`!${_}${k}`, given)).toBe(actual === undefined);
      }),
      seeded,
    );
  });

  it("answers any text with a selector or an error that has a fix", () => {
    const piece = fc.oneof(fc.constantFrom(..."a in notin ( ) , = == != ! > < / 1".split(" "), " "), fc.string());
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        try {
          for (const { key, values } of parseSelector(pieces.join(""))) checkLabels({ [key]: values[0] ?? "" });
          return true;
        } catch (error) {
          return isOffshootError(error) && error.code === "bad-selector" && error.fix !== "";
        }
      }),
      seeded,
    );
  });
});

describe("labels", () => {
  it("are accepted up to Kubernetes' limits", () => {
    expect(() => checkLabels({ [`${"d".repeat(253)}/${"n".repeat(63)}`]: "v".repeat(63), A_b: "" })).not.toThrow();
  });

  it.each([
    [{ "": "a" }, "has no name"],
    [{ "a/b/c": "a" }, "may have only"],
    [{ "/a": "a" }, "domain name"],
    [{ ["k".repeat(64)]: "a" }, "longer than 63"],
    [{ a: "v".repeat(64) }, "longer than 63"],
    [{ a: "two words" }, 'the value "two words"'],
    [{ a: "line\n" }, "may have only"],
  ])("such as %j are refused", (labels, fault) => {
    expect(() => checkLabels(labels)).toThrow(fault);
  });
});
