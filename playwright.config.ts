import { defineConfig } from "@playwright/test";
import { chromiumPath } from "./test/browser/chromium";
import "./test/support/no-login.mjs";

// The tests' images name registries that are not theirs to ask.
process.env.OFFSHOOT_REGISTRIES = "127.0.0.1";

export default defineConfig({
  testDir: "test/browser",
  testMatch: process.env.npm_lifecycle_event === "screenshots" ? "pictures.ts" : "*.spec.ts",
  // The worker starts one demo, which its tests share.
  workers: 1,
  timeout: 900_000,
  expect: { timeout: 120_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    launchOptions: { executablePath: chromiumPath() },
    viewport: { width: 1280, height: 900 },
    actionTimeout: 120_000,
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write", "notifications"],
    screenshot: "only-on-failure",
  },
});
