import AxeBuilder from "@axe-core/playwright";

import { ago, type Box, DAY, expect, test } from "./studio";

test.use({ desks: { ledger: { name: "<b>Ledger</b>" }, scout: { name: "Scout" }, tally: { state: "blocked" } } });

function overlap(one: Box, other: Box): boolean {
  return (
    Math.min(one.x + one.width, other.x + other.width) > Math.max(one.x, other.x) &&
    Math.min(one.y + one.height, other.y + other.height) > Math.max(one.y, other.y)
  );
}

for (const viewport of [
  { width: 1280, height: 800 },
  { width: 390, height: 844 },
]) {
  test(`no plates overlap at 50 desks with long names, ${viewport.width} px wide`, async ({ dashboard, office, page, studio }) => {
    await page.setViewportSize(viewport);
    const names = ["Quarterly revenue reconciliation and exception handling bot", "夜間請求書照合担当エージェント第二班", "وكيل مطابقة الفواتير الليلية"];
    for (let desk = 3; desk < 50; desk++) {
      office.writeStatus(`bot-${desk}`, { name: names[desk % 3], room: `Room ${desk % 5}`, updated: ago(desk === 20 ? 2 * DAY : 0) });
    }
    await studio.open();
    await dashboard.pollUntilShown("50 desks");
    await studio.plate("tally");
    await studio.plate("bot-20");
    for (const key of ["0", "+", "+", "+"]) {
      await studio.canvas.press(key);
      await studio.settled();
      const boxes = await page.locator(".plate:visible").evaluateAll((plates) => plates.map((plate) => plate.getBoundingClientRect().toJSON() as Box));
      expect(boxes.length).toBeGreaterThan(1);
      expect(boxes.filter((box, index) => boxes.slice(0, index).some((other) => overlap(box, other)))).toEqual([]);
    }
  });
}

test("drag, wheel and keys move the camera, a new roster keeps it, and one control re-frames", async ({ dashboard, office, page, studio }) => {
  await studio.open();
  const home = await studio.plate("scout");
  await page.mouse.move(home.x + 5, home.y + 5);
  await page.mouse.down();
  await page.mouse.move(home.x - 35, home.y + 35, { steps: 2 });
  await page.mouse.up();
  expect(await studio.plate("scout")).toMatchObject({ x: home.x - 40, y: home.y + 30 });
  await expect(dashboard.dialog).toBeHidden();

  await studio.canvas.press("ArrowLeft");
  const moved = await studio.plate("scout");
  expect(moved.x).toBe(home.x + 20);
  office.writeStatus("visitor");
  await dashboard.pollUntilShown("visitor");
  expect(await studio.plate("scout")).toEqual(moved);

  const spread = async () => (await studio.plate("scout")).x - (await studio.plate("ledger")).x;
  const before = await spread();
  await page.mouse.wheel(0, 100);
  await expect.poll(spread).toBeLessThan(0.9 * before);
  await page.getByRole("button", { name: "Re-frame" }).click();
  expect(await studio.plate("scout")).toEqual(home);
});

test.describe("by touch", () => {
  test.use({ hasTouch: true });

  test("a pinch zooms, and a tap on a bot opens its desk over the office", async ({ dashboard, page, studio }) => {
    await studio.open();
    // These two keep their plates below them; Ledger's steps aside as the room shrinks.
    const middle = (id: string) => studio.plate(id).then(({ x, width }) => x + width / 2);
    const spread = async () => (await middle("scout")) - (await middle("tally"));
    const before = await spread();
    const devtools = await page.context().newCDPSession(page);
    const fingers = (apart: number) => [-1, 1].map((side, id) => ({ id, x: 640 + side * apart, y: 300 }));
    await devtools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(100) });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(75) });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect.poll(async () => (await spread()) / before).toBeCloseTo(0.75, 1);

    const plate = await studio.plate("scout");
    await page.touchscreen.tap(plate.x + plate.width / 2, plate.y - 25);
    await expect(dashboard.dialog.getByRole("heading", { level: 2 })).toHaveText("Scout");
    await page.keyboard.press("Escape");
    expect(await studio.plate("scout")).toEqual(plate);
  });
});

test("plates are text and links, and axe finds nothing serious", async ({ dashboard, page, studio }) => {
  await studio.open();
  await expect(dashboard.desk("ledger")).toHaveText("<b>Ledger</b>working · now");
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);
  await dashboard.desk("tally").press("Enter");
  await expect(dashboard.dialog).toContainText("tally");
});

test("wide screens open on the office, phones on the list, and a choice is remembered", async ({ dashboard, page }) => {
  const opensOn = async () => {
    await page.goto("about:blank");
    await dashboard.open("");
    return page.locator("nav [aria-current=page]").textContent();
  };
  expect(await opensOn()).toBe("Office");
  await page.setViewportSize({ width: 390, height: 844 });
  expect(await opensOn()).toBe("List");
  await page.getByRole("link", { name: "Office" }).click();
  await expect(page.locator("canvas")).toBeVisible();
  expect(await opensOn()).toBe("Office");
});

test("without WebGL2 the list is shown, with the reason", async ({ dashboard, page }) => {
  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await dashboard.open("#/office");
  await expect(page.getByText("needs WebGL2")).toBeVisible();
  await expect(page.locator("li[data-desk]")).toHaveCount(3);
});
