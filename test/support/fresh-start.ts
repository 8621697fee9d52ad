import { afterAll, vi } from "vitest";

// A worker runs one file after another, so that it loads the libraries once. Each file gets the project's modules
// anew, and leaves the process as it found it.
vi.resetModules();

const variables = { ...process.env };
afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
  for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name];
  Object.assign(process.env, variables);
});
