import { execFileSync } from "node:child_process";

import { expect, Server, test } from "../support/fixtures";
import { abandonedTask, stalledRun, writeRun } from "../support/runs";

test("a server that follows a repository says why a stuck run has no buttons", async ({ context, office, page }) => {
  writeRun(office, stalledRun("night", [abandonedTask("embed")]));
  const script = "git init -q && git add . && git -c user.name=T -c user.email=t@example.org commit -qm Run";
  execFileSync("sh", ["-c", script], { cwd: office.dir, env: office.environment });
  await using server = await Server.serve(office, "--repo", office.dir, "--dir", ".");
  await server.signInBrowser(context);
  await page.goto(server.url);
  await page.getByRole("link", { name: /night/ }).first().click();
  await expect(page.getByText("is read-only; make the change in a clone")).toBeVisible();
  await expect(page.locator(".offer code").first()).toContainText("runctl");
  await expect(page.locator(".offer .act")).toHaveCount(0);
});
