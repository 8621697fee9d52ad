import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cli } from "../support/demo";
import { checkScreen } from "./check-screen";
import { button, expect, region, test } from "./fixtures";

test("a command line is signed in by confirming its code, and is revoked in Settings", async ({ page, demo }) => {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-login-"));
  const env = { ...process.env, XDG_CONFIG_HOME: folder, FORCE_COLOR: undefined };
  const offshoot = (...args: string[]) => promisify(execFile)(process.execPath, [cli, ...args], { env });
  const login = offshoot("login", demo.origin, "--no-browser");
  try {
    let said = "";
    login.child.stderr!.on("data", (text) => (said += text));
    await expect.poll(() => said).toMatch(/code=\S+\s/);
    const [address, code] = /http\S+code=(\S+)/.exec(said)!;
    await page.goto(address);
    await expect(page.getByLabel("The code in your terminal")).toHaveValue(code!);
    await checkScreen(page, "login-confirm");
    await button(page, "Confirm").click();
    await expect(page.getByRole("heading")).toHaveText("Your command line is signed in");
    await login;
    expect((await offshoot("whoami")).stdout).toContain(demo.origin);

    await page.getByRole("link", { name: "See or revoke your logins" }).click();
    const logins = region(page, "Command-line logins");
    await expect(logins.getByRole("listitem")).toHaveCount(1);
    await checkScreen(page, "logins");
    await page.setViewportSize({ width: 320, height: 640 });
    await page.reload();
    await expect(page.getByRole("tab", { name: "Command line" })).toBeInViewport({ ratio: 0.95 });
    await logins.getByRole("button", { name: /^Revoke/ }).click();
    await expect(logins).toContainText("No command line is signed in");
    await expect(offshoot("list")).rejects.toThrow(/Your login at .* has ended/);
  } finally {
    login.child.kill();
    await login.catch(() => undefined);
    rmSync(folder, { recursive: true });
  }
});
