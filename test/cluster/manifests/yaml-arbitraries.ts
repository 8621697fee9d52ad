import fc from "fast-check";

const joined = (parts: string[], minLength: number, maxLength: number) =>
  fc.array(fc.constantFrom(...parts), { minLength, maxLength }).map((chosen) => chosen.join(""));

const numberLike = fc.oneof(
  joined([..."0011789._-+eE", "0x", "0o", "0b", "0X", "f", ":"], 1, 6),
  fc.bigInt(-(2n ** 65n), 2n ** 65n).map(String),
  fc.bigInt(2n ** 53n - 2n, 2n ** 53n + 9n).map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.nat(0o777).map((mode) => `0${mode.toString(8)}`),
);

const word = fc.oneof(
  fc.mixedCase(fc.constantFrom("y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan")),
  fc.constantFrom("~", "2020-01-01", "2001-12-14t21:59:43.10-05:00", "12:30", "=", "__proto__", "constructor", "héllo"),
  fc.constantFrom("a b", "a#b", "http://x:80/a", "$HOME", "$$", "--flag=1", "世界", "😀", "it's", "host:", "a # note"),
);

const escapes = [
  "\\n",
  "\\t",
  "\\\\",
  '\\"',
  "\\'",
  "\\x41",
  "\\u00e9",
  "\\U0001F600",
  "\\e",
  "\\0",
  "\\N",
  "\\_",
  "\\ ",
];
const quoted = fc.oneof(
  joined([..."a1 #:{'\t", "\n", "\n\n", "\n      ", "\\\n", "${HOME}", ...escapes], 0, 6).map((text) => `"${text}"`),
  joined([...'a1 #:["\\', "''", "\n", "\n\n", "\n      "], 0, 6).map((text) => `'${text}'`),
);

const plain = fc.oneof(numberLike, word);
const tag = fc.constantFrom("!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!custom", "!");
const scalar = fc.oneof(
  { weight: 6, arbitrary: plain },
  { weight: 3, arbitrary: quoted },
  { weight: 1, arbitrary: fc.tuple(tag, plain).map((parts) => parts.join(" ")) },
  { weight: 1, arbitrary: fc.constantFrom("*base", "*other", "*word", "&word again") },
);

/** No two of these are one key once they are text: kubectl would keep either, by chance. */
const key = fc.constantFrom(
  "a",
  "b",
  "c",
  "'a'",
  "__proto__",
  "toString",
  "yes",
  "Off",
  "0x10",
  "010",
  "1.50",
  "1e7",
  "2020-01-01",
  '"<<"',
  "a b",
);
const merge = fc.constantFrom("<<: *base", "<<: [*base, *other]", "<<: [*other, *base]", "<<: {c: inline}");

function flow(depth: number): fc.Arbitrary<string> {
  if (depth === 0) return scalar;
  const comma = fc.constantFrom(", ", ",", ",\n", ",\n          ", ", # note\n          ");
  const items = (item: fc.Arbitrary<string>, open: string, close: string) =>
    fc
      .tuple(fc.array(item, { maxLength: 3 }), comma, fc.constantFrom("", "", " ", "\n"))
      .map(([all, between, end]) => `${open}${all.join(between)}${end}${close}`);
  const entry = fc.tuple(key, flow(depth - 1)).map((parts) => parts.join(": "));
  return fc.oneof(scalar, items(flow(depth - 1), "[", "]"), items(fc.oneof(entry, entry, merge), "{", "}"));
}

/** What follows a `key:` or a dash whose line is indented by `indent`. */
function block(depth: number, indent: string): fc.Arbitrary<string> {
  const inner = `${indent}  `;
  const lines = (line: fc.Arbitrary<string>, at: string) =>
    fc.array(line, { minLength: 1, maxLength: 3 }).map((all) => all.map((each) => `\n${at}${each}`).join(""));
  const text = fc
    .tuple(
      fc.constantFrom("|", ">", "|-", ">-", "|+", ">+", "|2", "| # note"),
      lines(
        fc.constantFrom(
          "one",
          "two words ",
          "",
          "  indented",
          "\ttab",
          "# no comment",
          "{{ .Labels.job }}",
          "a: ${HOME}",
        ),
        inner,
      ),
    )
    .map(([header, body]) => ` ${header}${body}`);
  const leaf = fc.oneof(
    flow(2).map((value) => ` ${value}`),
    text,
    lines(plain, inner),
    fc.constant(""),
  );
  if (depth === 0) return leaf;
  const entry = fc.tuple(key, block(depth - 1, inner)).map((parts) => parts.join(":"));
  return fc.oneof(
    leaf,
    lines(fc.oneof(entry, entry, merge), inner),
    lines(
      block(depth - 1, inner).map((item) => `-${item}`),
      inner,
    ),
  );
}

const anchors = "base: &base {a: 1, b: 1}\nother: &other {b: 2, c: 2}\nword: &word 0644\n";

/** The fields of an object, after its metadata. */
export const bodies = {
  "plain scalars": plain.map((value) => `value: ${value}\n`),
  "keys that are not text": plain.map((name) => `value:\n  ${name}: 1\n`),
  "whole documents": fc
    .tuple(block(2, ""), fc.constantFrom("\n", "\n", "", "\n...\n", "\n--- # end\n", "\n\n# end"))
    .map(([value, end]) => `${anchors}value:${value}${end}`),
};
