import { execFileSync } from "node:child_process";

import { expect, type Office, Server, test } from "../support/fixtures";
import { abandonedTask, stalledRun, writeRun } from "../support/runs";

function commit(office: Office): void {
  const script = "git init -q && git add . && git -c user.name=T -c user.email=t@example.org commit -qm Run";
  execFileSync("sh", ["-c", script], { cwd: office.dir, env: office.environment });
}

test("a server that follows a repository says why a stuck run has no buttons", async ({ context, office, page }) => {
  writeRun(office, stalledRun("night", [abandonedTask("embed")]));
  commit(office);
  await using server = await Server.serve(office, "--repo", office.dir, "--dir", ".");
  await server.signInBrowser(context);
  await page.goto(server.url);
  await page.getByRole("link", { name: /night/ }).first().click();
  await expect(page.getByText("is read-only; make the change in a clone")).toBeVisible();
  await expect(page.locator(".offer code").first()).toContainText("runctl");
  await expect(page.locator(".offer .act")).toHaveCount(0);
});

test("a server that follows a repository offers to dismiss, but not to retire", async ({ context, office, page }) => {
  office.writeStatus("ledger", { state: "blocked", block: "No key" });
  commit(office);
  await using server = await Server.serve(office, "--repo", office.dir, "--dir", ".");
  await server.signInBrowser(context);
  await page.goto(`${server.url}#/desk/ledger`);
  await page.getByRole("button", { name: "Dismiss" }).click();
  await expect(page.getByText("Dismissed 1 trouble.")).toBeVisible();
  await expect(page.getByRole("dialog").getByRole("button")).toHaveText(["Close"]);
});
