/** A template function that gives another result each time that it is called. */
export interface Generator {
  arity: number;
  /**
   * `text` is random and depends on nothing. `derived` and `certificate` are made from the arguments, with a random
   * salt or key, and the second has a `Cert` and a `Key`.
   */
  gives: "text" | "number" | "time" | "derived" | "certificate";
  /** The position of the argument that is a signing certificate. */
  signer?: number;
}

/** Every generator function of Sprig, Helm's template library. */
export const generators: ReadonlyMap<string, Generator> = new Map<string, Generator>([
  ["randAlphaNum", { arity: 1, gives: "text" }],
  ["randAlpha", { arity: 1, gives: "text" }],
  ["randNumeric", { arity: 1, gives: "text" }],
  ["randAscii", { arity: 1, gives: "text" }],
  ["randBytes", { arity: 1, gives: "text" }],
  ["uuidv4", { arity: 0, gives: "text" }],
  ["genPrivateKey", { arity: 1, gives: "text" }],
  ["randInt", { arity: 2, gives: "number" }],
  ["now", { arity: 0, gives: "time" }],
  ["shuffle", { arity: 1, gives: "derived" }],
  ["bcrypt", { arity: 1, gives: "derived" }],
  ["htpasswd", { arity: 2, gives: "derived" }],
  ["encryptAES", { arity: 2, gives: "derived" }],
  ["genCA", { arity: 2, gives: "certificate" }],
  ["genCAWithKey", { arity: 3, gives: "certificate" }],
  ["genSelfSignedCert", { arity: 4, gives: "certificate" }],
  ["genSelfSignedCertWithKey", { arity: 5, gives: "certificate" }],
  ["genSignedCert", { arity: 5, gives: "certificate", signer: 4 }],
  ["genSignedCertWithKey", { arity: 6, gives: "certificate", signer: 4 }],
]);

/** A template can reach nothing outside Helm but through `lookup`, so the API proxy serves these made-up kinds. */
export const CALLBACK_API = "render.offshoot.dev/v1";
export const callbackKinds = ["Draw", "Result", "Template"] as const;
export type CallbackKind = (typeof callbackKinds)[number];

export const SUPPORT_FILE = "templates/_offshoot-support.tpl";

const TIME_LAYOUT = '"2006-01-02T15:04:05.999999999Z07:00"';

/** A named template can only give text. These pipeline stages turn a result into text and back. */
const conversions: Record<Generator["gives"], { toText: string; fromText: string }> = {
  text: { toText: "", fromText: "" },
  derived: { toText: "", fromText: "" },
  number: { toText: " | toString", fromText: " | atoi" },
  time: { toText: ` | date ${TIME_LAYOUT}`, fromText: ` | toDate ${TIME_LAYOUT}` },
  certificate: { toText: " | toJson", fromText: " | fromJson" },
};

/** What stands before and after a call's arguments so that the call goes through `offshoot.draw`. */
export function drawCall(site: string, name: string, { gives }: Generator): [string, string] {
  return [`list "${site}" "${name}"`, ` | include "offshoot.draw"${conversions[gives].fromText}`];
}

function realCall(name: string, { arity, gives, signer }: Generator): string {
  const args = Array.from({ length: arity }, (_, position) => {
    const value = `(index . ${position + 2})`;
    return position === signer ? `(buildCustomCert (b64enc ${value}.Cert) (b64enc ${value}.Key))` : value;
  });
  const checked = `{{ if ne (len .) ${arity + 2} }}{{ fail "wrong number of args for ${name}" }}{{ end }}`;
  return `{{ if eq $name "${name}" }}${checked}{{ $value = ${[name, ...args].join(" ")}${conversions[gives].toText} }}{{ end }}`;
}

/** An object's name may hold no slash, so the message is in base64url. */
function callback(kind: CallbackKind, message: string): string {
  return `(lookup "${CALLBACK_API}" "${kind}" "" (${message} | toJson | b64enc | replace "/" "_" | replace "+" "-"))`;
}

/** The named templates that rewritten ones call. */
export function supportTemplates(revision: number): string {
  const worthRewriting = `(?s)[{][{].*(${[...generators.keys()].join("|")}|tpl|keys|Revision)`;
  return [
    `{{ define "offshoot.draw" }}{{ $known := ${callback("Draw", ".")} }}`,
    `{{ if hasKey $known "value" }}{{ $known.value }}{{ else }}{{ $name := index . 1 }}{{ $value := "" }}`,
    ...[...generators].map(([name, generator]) => realCall(name, generator)),
    `{{ $_ := ${callback("Result", "list $known.id $value")} }}{{ $value }}{{ end }}{{ end }}`,
    `{{ define "offshoot.template" }}{{ if regexMatch "${worthRewriting}" . }}`,
    `{{ ${callback("Template", ".")}.value }}{{ else }}{{ . }}{{ end }}{{ end }}`,
    `{{ define "offshoot.revision" }}${revision}{{ end }}`,
  ].join("");
}
