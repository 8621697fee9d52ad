import { expect, it } from "vitest";
import { Redactor } from "@/lib/stack/redactor";
import { object } from "@/test/support/objects";

const misspelt = object("v1", "Secret", "db", {
  metadata: {
    labels: { app: "db" },
    annotations: { "helm.sh/hook": "pre-install", "example.com/original": "tangerine-1" },
    stringData: { password: "tangerine-2" },
  },
  type: "Opaque",
  stringdata: { password: "tangerine-3", pin: 4711 },
  spec: ["tangerine-4"],
  data: "tangerine-5",
});

it("a Secret shows its keys, and the values of harmless fields alone", () => {
  expect(new Redactor([]).object(misspelt)).toEqual({
    ...misspelt,
    metadata: {
      name: "db",
      labels: { app: "db" },
      annotations: { "helm.sh/hook": "pre-install", "example.com/original": "(hidden)" },
      stringData: { password: "(hidden)" },
    },
    stringdata: { password: "(hidden)", pin: "(hidden)" },
    spec: ["(hidden)"],
    data: "(hidden)",
  });
});

it("a difference in a Secret, and an error that quotes one, show none of those values", () => {
  const change = { path: ["metadata", "annotations", "example.com/original"], before: "a", after: "b" };
  expect(new Redactor([]).field(misspelt, change)).toMatchObject({ before: "(hidden)", after: "(hidden)" });
  expect(Redactor.quoting(misspelt, `Secret db is refused: ${JSON.stringify(misspelt)}`)).not.toContain("tangerine");
});

it("a secret connection string stays hidden after its address has moved", () => {
  const redactor = new Redactor(["postgres://app:tangerine@db.staging.svc/app"]);
  expect(redactor.text("URL=postgres://app:tangerine@db.review-1.svc/app")).toBe("URL=(hidden)");
});
