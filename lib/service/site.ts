import { invalid } from "@/lib/model/error";
import type { SignInConfig } from "@/lib/config/access";
import { publicAddress } from "@/lib/controllers/branches/addresses";

/** How people reach a server. */
export interface Site {
  signIn: SignInConfig | undefined;
  /** OFFSHOOT_URL, if people sign in there. Without it a server answers only on loopback, by any name and port. */
  origin: string | undefined;
  /** How many proxies in front of the server each add their caller to X-Forwarded-For. */
  proxies: number;
}

export function siteOf(signIn: SignInConfig | undefined): Site {
  const origin = signIn && publicAddress();
  if (origin && new URL(origin).origin !== origin) {
    throw invalid(
      "bad-public-url",
      "OFFSHOOT_URL has a path, and the dashboard cannot live under one.",
      "Give it a host of its own, such as https://offshoot.example.com.",
    );
  }
  const proxies = process.env.OFFSHOOT_PROXIES?.trim() || "0";
  if (/^\d$/.test(proxies)) return { signIn, origin, proxies: Number(proxies) };
  throw invalid(
    "bad-proxies",
    `OFFSHOOT_PROXIES is ${JSON.stringify(proxies)}, which is not a number of proxies.`,
    "Write how many stand in front of the server and add to X-Forwarded-For, such as 1.",
  );
}
