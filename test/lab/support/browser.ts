import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { chromium, type Page } from "@playwright/test";
import { onTestFailed, onTestFinished } from "vitest";
import { chromiumPath } from "@/test/browser/chromium";
import { LAB } from "./lab";

/** A page in a Chromium that takes the lab's certificate and no other unknown one, until the test ends. */
export async function openPage(): Promise<Page> {
  const key = new X509Certificate(readFileSync(`${LAB}/tls.crt`)).publicKey.export({ type: "spki", format: "der" });
  const args = [`--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`];
  const browser = await chromium.launch({ executablePath: chromiumPath(), args });
  onTestFinished(() => browser.close());
  const failures: string[] = [];
  const page = await browser.newPage({ reducedMotion: "reduce" });
  page.on("requestfailed", (request) => failures.push(`${request.failure()?.errorText} ${request.url()}`));
  onTestFailed(() => console.error(`Chromium is at ${page.url()}. Its failed requests:\n${failures.join("\n")}`));
  page.setDefaultTimeout(90_000);
  return page;
}
