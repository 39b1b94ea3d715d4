import { expect, PASSWORD, test } from "../support/fixtures";
import { Trunk } from "../support/trunk";
import { LIVE } from "../support/visit";

test.use({ desks: { ledger: { doing: "Matching payouts" } } });

test("behind trunk serve, a reader signs in, sees the live board and signs out", async ({ context, page, server }) => {
  await using trunk = await Trunk.serve(server);

  await page.goto(`${trunk.url}#/list`);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.locator('[data-desk="ledger"]')).toContainText("Matching payouts");
  await expect(page.locator(LIVE)).toBeAttached();

  // Trunk answers a path that it does not pass on with the page itself.
  for (const path of ["healthz", "app.webmanifest", "icon.png"]) {
    const response = await page.request.get(trunk.url + path);
    expect(response.status(), path).toBe(200);
    expect(response.headers()["content-type"], path).not.toContain("text/html");
  }

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Password")).toBeVisible();
  expect(await context.cookies()).toEqual([]);

  // A plain form is answered with a redirect, which must reach the browser with its cookie.
  const redirect = await page.request.post(`${trunk.url}login`, { form: { password: PASSWORD }, maxRedirects: 0 });
  expect(redirect.status()).toBe(303);
  expect(await context.cookies()).toHaveLength(1);
});
