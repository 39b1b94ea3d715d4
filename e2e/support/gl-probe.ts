import type { Page } from "@playwright/test";

/** What the page has asked of WebGL so far. */
export interface GlCounts {
  /** Animation frames that were asked for, drawn or not. */
  requested: number;
  /** Animation frames in which something was drawn. */
  frames: number;
  mostCallsInAFrame: number;
  callsInLastFrame: number;
  /** Times that the instance buffers were filled afresh. */
  rebuilds: number;
  patchedBytes: number;
  /** Created and not deleted. */
  objects: number;
}

declare const window: Window & { gl: GlCounts };

/** Counts at the browser's API, so the page cannot flatter itself. Call it before navigating. */
export async function watchGl(page: Page): Promise<() => Promise<GlCounts>> {
  await page.addInitScript(install);
  return () => page.evaluate(() => window.gl);
}

/** Runs in the page. */
function install(): void {
  const counts = { requested: 0, frames: 0, mostCallsInAFrame: 0, callsInLastFrame: 0, rebuilds: 0, patchedBytes: 0, objects: 0 };
  window.gl = counts;
  let calls = 0;
  const fills = new WeakMap<object, number>();
  const methods = WebGL2RenderingContext.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
  for (const name of Object.keys(methods).filter((name) => /^(create|delete|draw(Arrays|Elements)|buffer)/.test(name))) {
    const original = methods[name];
    methods[name] = function (this: WebGL2RenderingContext, ...args) {
      if (name.startsWith("create")) counts.objects++;
      if (name.startsWith("delete")) counts.objects--;
      if (name.startsWith("draw")) calls++;
      if (name === "bufferSubData") counts.patchedBytes += (args[2] as ArrayBufferView).byteLength;
      if (name === "bufferData" && args[2] === this.DYNAMIC_DRAW) {
        const buffer = this.getParameter(this.ARRAY_BUFFER_BINDING) as object;
        fills.set(buffer, (fills.get(buffer) ?? 0) + 1);
        counts.rebuilds = fills.get(buffer) ?? 0;
      }
      return original?.apply(this, args);
    };
  }
  const request = window.requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (draw) => {
    counts.requested++;
    return request((time) => {
      calls = 0;
      draw(time);
      if (calls === 0) return;
      counts.frames++;
      counts.callsInLastFrame = calls;
      counts.mostCallsInAFrame = Math.max(counts.mostCallsInAFrame, calls);
    });
  };
}
