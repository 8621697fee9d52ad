import { invalid } from "./error";

export type Labels = Readonly<Record<string, string>>;

/** `a=b` is `in` with one value, and `a!=b` is `notin`. */
export interface Requirement {
  key: string;
  operator: "in" | "notin" | "exists" | "absent" | ">" | "<";
  values: string[];
}

const word = /^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const domain = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const wordRule = "may have only letters, digits, - _ and . and must start and end with a letter or digit";
const symbols = /^(==|!=|[=!<>(),])$/;
const wholeNumber = /^\d+$/;

function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
}

function keyFault(key: string): string | undefined {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  if (slash >= 0 && (slash > 253 || !domain.test(key.slice(0, slash)))) {
    return `the key ${quote(key)} must have a lower-case domain name before its /`;
  }
  if (name === "") return `the key ${quote(key)} has no name`;
  if (name.length > 63) return `the key ${quote(key)} is longer than 63 characters`;
  return word.test(name) ? undefined : `the key ${quote(key)} ${wordRule}`;
}

function valueFault(value: string): string | undefined {
  if (value.length > 63) return `the value ${quote(value)} is longer than 63 characters`;
  return value === "" || word.test(value) ? undefined : `the value ${quote(value)} ${wordRule}`;
}

/** Throws unless Kubernetes would accept every key and value. */
export function checkLabels(labels: Labels): void {
  for (const [key, value] of Object.entries(labels)) {
    const fault = keyFault(key) ?? valueFault(value);
    if (!fault) continue;
    throw invalid(
      "bad-label",
      `The label ${quote(`${key}=${value}`)} is not valid: ${fault}.`,
      "Write labels as Kubernetes does, such as team=checkout or example.com/tier=qa.",
    );
  }
}

class Parser {
  private readonly tokens: string[];
  private position = 0;

  constructor(private readonly text: string) {
    this.tokens = text.match(/==|!=|[=!<>(),]|[^\s=!<>(),]+/g) ?? [];
  }

  requirements(): Requirement[] {
    if (this.tokens.length === 0) return [];
    const found = [this.requirement()];
    while (this.take(",")) found.push(this.requirement());
    if (this.next !== undefined) this.expected("a comma");
    return found;
  }

  private get next(): string | undefined {
    return this.tokens[this.position];
  }

  private take(...choices: string[]): boolean {
    const matches = this.next !== undefined && choices.includes(this.next);
    if (matches) this.position++;
    return matches;
  }

  private requirement(): Requirement {
    if (this.take("!")) return { key: this.key(), operator: "absent", values: [] };
    const key = this.key();
    if (this.next === undefined || this.next === ",") return { key, operator: "exists", values: [] };
    if (this.take("=", "==")) return { key, operator: "in", values: [this.value()] };
    if (this.take("!=")) return { key, operator: "notin", values: [this.value()] };
    for (const operator of ["in", "notin"] as const) {
      if (this.take(operator)) return { key, operator, values: this.set() };
    }
    for (const operator of [">", "<"] as const) {
      if (!this.take(operator)) continue;
      if (!wholeNumber.test(this.next ?? "")) this.expected("a whole number");
      return { key, operator, values: [this.value()] };
    }
    return this.expected("a comma or one of = != in notin > <");
  }

  private key(): string {
    return this.word(keyFault) ?? this.expected("a key");
  }

  private value(): string {
    return this.word(valueFault) ?? "";
  }

  private word(faultOf: (text: string) => string | undefined): string | undefined {
    const { next } = this;
    if (next === undefined || symbols.test(next)) return undefined;
    const fault = faultOf(next);
    if (fault) this.fail(fault);
    this.position++;
    return next;
  }

  private set(): string[] {
    if (!this.take("(")) this.expected("values in parentheses");
    const values = [this.value()];
    while (this.take(",")) values.push(this.value());
    if (!this.take(")")) this.expected("a comma or a closing parenthesis");
    return values;
  }

  private expected(what: string): never {
    const previous = this.tokens[this.position - 1];
    const place = previous === undefined ? "at the start" : `after ${quote(previous)}`;
    this.fail(`${what} must come ${place}${this.next === undefined ? "" : `, not ${quote(this.next)}`}`);
  }

  private fail(fault: string): never {
    throw invalid(
      "bad-selector",
      `The selector ${quote(this.text)} is not valid: ${fault}.`,
      "Join conditions with commas, such as team=checkout,tier!=qa or tier in (qa,dev),!pinned.",
    );
  }
}

/** Reads a Kubernetes label selector. An empty one matches everything. */
export function parseSelector(text: string): Requirement[] {
  return new Parser(text).requirements();
}

function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === "absent" || operator === "notin";
  switch (operator) {
    case "exists":
      return true;
    case "absent":
      return false;
    case "in":
      return values.includes(value);
    case "notin":
      return !values.includes(value);
    case ">":
      return wholeNumber.test(value) && BigInt(value) > BigInt(values[0] ?? 0);
    case "<":
      return wholeNumber.test(value) && BigInt(value) < BigInt(values[0] ?? 0);
  }
}

export function matchesSelector(selector: readonly Requirement[], labels: Labels): boolean {
  return selector.every((requirement) => meets(requirement, labels));
}
