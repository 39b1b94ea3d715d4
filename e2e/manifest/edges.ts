// Fresh plus aging is exactly "not stale". The server's clock cannot be held still, so each edge gets
// a ladder of desks stamped a second apart, and whenever the board is made the edge is between two rungs.

import { expect, type Page } from "@playwright/test";

import type { Office } from "../support/office";
import { visit } from "../support/visit";
import { unfoldedStrip } from "./observe";

const RUNGS = 12;
const HOUR = 3600;
const LADDERS = [
  { name: "fresh", edge: "4 hours", seconds: 4 * HOUR, within: "fresh", past: "aging" },
  { name: "aging", edge: "24 hours", seconds: 24 * HOUR, within: "aging", past: "stale" },
  { name: "stale", edge: "48 hours", seconds: 48 * HOUR, within: "stale", past: "cold" },
  { name: "due", edge: '1 hour, with `"every": "1h"`', seconds: HOUR, within: "fresh", past: "aging", every: "1h" },
  { name: "grace", edge: '72 minutes, with `"every": "1h"`', seconds: 72 * 60, within: "aging", past: "stale", every: "1h" },
];

interface Board {
  desks: { id: string; tier: string; updated: string }[];
  attention: { kind: string; subject: string; since: string }[];
}

/** One desk, as each of those who must agree has it. */
export interface Rung {
  id: string;
  tier: string;
  needsAttention: boolean;
  pageTier: string | undefined;
  isSilentOnPage: boolean;
  isInStrip: boolean;
}

export interface Edge {
  edge: string;
  /** The desks on its last second, and one second older. */
  on: Rung;
  past: Rung;
}

const unix = (stamp: string) => Date.parse(stamp) / 1000;
const rungId = (ladder: string, rung: number) => `${ladder}-${String(rung).padStart(2, "0")}`;

/** `tamper` changes the board that the page is given, to show that a disagreement is noticed. */
export async function climb(page: Page, url: string, office: Office, tamper?: (board: Board) => void) {
  const { response, board, firstWithin } = await boardAcrossEdges(page, url, office);
  for (const { name, within, past } of LADDERS) {
    const tiers = board.desks.filter(({ id }) => id.startsWith(name)).map(({ tier }) => tier);
    expect(tiers, `the ${name} edge`).toEqual(Array.from({ length: RUNGS }, (_, rung) => (rung < firstWithin ? past : within)));
  }
  // All edges fell at the same rung; this pins that rung to the second.
  const lastStale = rungId("aging", firstWithin - 1);
  const since = unix(board.attention.find(({ subject }) => subject === lastStale)?.since ?? "");
  expect(since - unix(board.desks.find(({ id }) => id === lastStale)?.updated ?? "")).toBe(24 * HOUR + 1);
  expect(since).toBeLessThanOrEqual(Date.now() / 1000);

  // The next board is a second away, so the page is held to this one.
  const json = structuredClone(board);
  tamper?.(json);
  await page.route(/\/api\/board/, (route) => route.fulfill({ response, json }));
  await visit(page, `${url}#/list`);
  await expect(page.locator("[data-desk]")).toHaveCount(board.desks.length);
  const rows = await page
    .locator("[data-desk]")
    .evaluateAll((all: HTMLElement[]) => all.map(({ dataset, innerText }) => ({ id: dataset.desk, tier: dataset.tier, innerText })));
  const strip = await (await unfoldedStrip(page)).allInnerTexts();

  const rungs = board.desks.map(({ id, tier }): Rung => {
    const row = rows.find((row) => row.id === id);
    return {
      id,
      tier,
      needsAttention: board.attention.some(({ kind, subject }) => kind === "stale" && subject === id),
      pageTier: row?.tier,
      isSilentOnPage: /\bsilent\b/i.test(row?.innerText ?? ""),
      isInStrip: strip.some((item) => item.includes(id)),
    };
  });
  const edges = LADDERS.flatMap(({ name, edge }): Edge[] => {
    const [on, past] = [firstWithin, firstWithin - 1].map((rung) => rungs.find(({ id }) => id === rungId(name, rung)));
    return on && past ? [{ edge, on, past }] : [];
  });
  return { edges, disagreements: rungs.filter((rung) => !agrees(rung)) };
}

function agrees({ tier, pageTier, needsAttention, isSilentOnPage, isInStrip }: Rung): boolean {
  const isStale = !["fresh", "aging"].includes(tier);
  return pageTier === tier && [needsAttention, isSilentOnPage, isInStrip].every((says) => says === isStale);
}

/** Writes the ladders, and again if a busy machine lets the edges run off their ends. */
async function boardAcrossEdges(page: Page, url: string, office: Office) {
  for (let attempt = 0; attempt < 5; attempt++) {
    const now = Math.floor(Date.now() / 1000);
    const stamps = new Map<string, number>();
    for (const { name, seconds, every } of LADDERS) {
      for (let rung = 0; rung < RUNGS; rung++) {
        const stamp = now - seconds - 2 + rung;
        stamps.set(rungId(name, rung), stamp);
        office.writeStatus(rungId(name, rung), { updated: new Date(stamp * 1000).toISOString(), every });
      }
    }
    const ask = () => page.request.get(`${url}api/board`, { headers: { "accept-encoding": "identity" } });
    const isRead = ({ desks }: Board) => desks.filter(({ id, updated }) => stamps.get(id) === unix(updated)).length === stamps.size;
    await expect.poll(async () => isRead((await (await ask()).json()) as Board)).toBe(true);
    const response = await ask();
    const board = (await response.json()) as Board;
    const firstWithin = board.desks.filter(({ id }) => id.startsWith("aging")).findIndex(({ tier }) => tier === "aging");
    if (firstWithin > 0) return { response, board, firstWithin };
  }
  throw new Error("The edge between aging and stale never fell among the desks stamped around it.");
}
