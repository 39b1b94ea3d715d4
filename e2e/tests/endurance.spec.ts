import { expect, test } from "./dashboard";

test.use({ desks: { ledger: {} } });

test("thousands of changes leave the page's memory and nodes as they were", async ({ dashboard, page }) => {
  await page.addInitScript(() => {
    const instantiate = WebAssembly.instantiateStreaming.bind(WebAssembly);
    WebAssembly.instantiateStreaming = async (...source) => {
      const made = await instantiate(...source);
      Object.assign(window, { wasmMemory: made.instance.exports.memory });
      return made;
    };
  });
  await dashboard.open();

  // Each poll replaces a room, a desk and an attention item, and the answer to one asks for the next.
  const churn = (polls: number) =>
    page.evaluate(async (left) => {
      const since = new Date().toISOString();
      await new Promise<void>((finish) => {
        window.fetch = async () => {
          await new Promise((resume) => {
            const channel = new MessageChannel();
            channel.port1.onmessage = resume;
            channel.port2.postMessage(null);
          });
          const id = `bot-${left}`;
          if (left > 0) {
            left--;
            window.dispatchEvent(new Event("online"));
          } else finish();
          return Response.json({
            roster: id,
            tier: "fresh",
            rooms: [{ slug: id, name: id, desks: [id] }],
            desks: [{ id, hash: id, name: id, look: "blocked", state: "blocked", doing: id, updated: since, tier: "fresh" }],
            runs: [],
            producers: [],
            attention: [{ kind: "blocked", subject: id, since, text: id }],
          });
        };
        window.dispatchEvent(new Event("online"));
      });
    }, polls);
  const footprint = async () => {
    await expect(dashboard.desk("bot-0")).toBeVisible();
    return page.evaluate(() => ({
      bytes: (window as unknown as { wasmMemory: WebAssembly.Memory }).wasmMemory.buffer.byteLength,
      elements: document.querySelectorAll("*").length,
    }));
  };

  await churn(200);
  const warm = await footprint();
  await churn(2_000);
  const worn = await footprint();
  expect(worn.elements).toBe(warm.elements);
  // WASM memory grows by pages of 64 KiB, and fragmentation alone may take one.
  expect(worn.bytes - warm.bytes).toBeLessThanOrEqual(65_536);
});
