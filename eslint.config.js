import js from "@eslint/js";
import next from "eslint-config-next/core-web-vitals";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";
import offshoot from "./scripts/eslint-rules.js";

/** The folders of lib/, top to bottom. Each may import only those after it. */
const layers = [
  "cli",
  "server",
  "service",
  "controllers",
  "queries",
  "unmanaged",
  "operations",
  "forges",
  "live",
  "access",
  "config",
  "sources",
  "store",
  "stack",
  "rollout",
  "manifests",
  "sandbox",
  "kube",
  "programs",
  "network",
  "client",
  "model",
];

const parentImport = { regex: "^\\.\\./", message: "Import other folders through @/, so that layers can be checked." };
const forbid = (...patterns) => ({ "no-restricted-imports": ["error", { patterns: [parentImport, ...patterns] }] });

const layerRules = layers.map((layer, position) => ({
  files: [`lib/${layer}/**`],
  rules: forbid(
    { regex: "^(next|next-auth|react|react-dom|@/app|@/components)(/|$)", message: "lib/ knows no web framework." },
    ...layers.slice(0, position).map((above) => ({
      regex: `^@/lib/${above}(/|$)`,
      message: `Imports point down: ${above} is above ${layer}.`,
    })),
  ),
}));

export default defineConfig(
  globalIgnores(["dist", ".next", ".next-*", "next-env.d.ts", "test-results"]),
  js.configs.recommended,
  { files: ["app/**", "components/**"], extends: [next] },
  typescript.configs.strict,
  // The type checker finds undefined names.
  { rules: { "no-undef": "off", eqeqeq: "error" } },
  {
    rules: {
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
      "@typescript-eslint/no-dynamic-delete": "off",
    },
  },
  {
    files: ["{app,bench,components,lib}/**/*.{ts,tsx}"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/consistent-type-imports": ["error", { fixStyle: "inline-type-imports" }],
    },
  },
  {
    files: ["{app,components,lib}/**/*.{ts,tsx}"],
    plugins: { offshoot },
    rules: { "offshoot/no-import-cycle": "error" },
  },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "SpreadElement > :matches(ObjectExpression, ArrayExpression)",
          message: "Write the fields or items in place, and let Prettier lay them out.",
        },
      ],
    },
  },
  ...layerRules,
  {
    files: ["components/**"],
    rules: forbid({
      regex: "^@/(app|lib/(?!(model|client)(/|$)))",
      message: "Components import only model and client.",
    }),
  },
  {
    files: ["test/**"],
    rules: { "@typescript-eslint/no-explicit-any": "off", "@typescript-eslint/no-non-null-assertion": "off" },
  },
);
