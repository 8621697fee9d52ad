import { PHASE_DEVELOPMENT_SERVER } from "next/constants.js";

/** @type {(phase: string) => import("next").NextConfig} */
const config = (phase) => ({
  output: "standalone",
  // A build empties its folder, so a dev server that runs beside one needs its own.
  distDir: phase === PHASE_DEVELOPMENT_SERVER ? ".next-dev" : ".next",
  outputFileTracingRoot: import.meta.dirname,
  outputFileTracingExcludes: { "*": ["node_modules/{sharp,@img,typescript}/**"] },
  images: { unoptimized: true },
  // `npm run typecheck` does this.
  typescript: { ignoreBuildErrors: true },
  // `/go/NAME/docs/` must reach the application with its slash.
  skipTrailingSlashRedirect: true,
  // Each page names its own icon, and between two pages a browser asks for this one.
  redirects: async () => [{ source: "/favicon.ico", destination: "/icons/offshoot.svg", permanent: false }],
  poweredByHeader: false,
  devIndicators: false,
  allowedDevOrigins: ["127.0.0.1"],
  // It would print a sign-in link's token.
  logging: { incomingRequests: false },
  // These write files into the repository.
  agentRules: false,
  experimental: {
    agentUpgrade: false,
    agentFeedback: false,
    // A dev server that is stopped while it compiles leaves a cache on which the next one crashes.
    turbopackFileSystemCacheForDev: false,
  },
});

export default config;
