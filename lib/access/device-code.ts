import { hash } from "node:crypto";
import { LOGIN_CODE_ALPHABET, tidyLoginCode } from "@/lib/model/login-code";

/**
 * The code that a person confirms, for the secret that only the command line has. Since one follows from the other, a
 * server stores nothing until somebody who is signed in confirms, and a stranger can fill nothing up. Its 80 bits keep
 * whoever sees it from finding a secret that fits.
 */
export function userCodeOf(deviceCode: string): string {
  const digits = BigInt(`0x${hash("sha256", deviceCode).slice(0, 20)}`)
    .toString(32)
    .padStart(16, "0");
  return tidyLoginCode([...digits].map((digit) => LOGIN_CODE_ALPHABET[parseInt(digit, 32)]).join(""));
}
