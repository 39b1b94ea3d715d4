// What time does to a desk. It is judged with `--at`, so no scenario waits longer than for a heartbeat.

import { DAY, MINUTE } from "../../support/office";
import { DESK } from "../host";
import { BOTH, DONE, fromNow, HEADLESS, LOST, RUNNING, type Scenario, type Scene, TERMINAL } from "./scenario";

export const time: Scenario[] = [
  {
    name: "a desk with a schedule goes silent when no run follows",
    modes: HEADLESS,
    async play({ start, desk, host }) {
      host.office.writeFile("lamplight.toml", `[desks.${DESK}]\nschedule = "0 2 * * *"\n`);
      await (await start()).ends();
      await desk.shows(DONE);
      await desk.showsAt(fromNow(10 * DAY), { desk: "silent" });
    },
  },
  {
    name: "a turn whose host vanishes is lost, until it is heard from again",
    modes: BOTH,
    async play({ start, desk, mode }) {
      const agent = await start();
      const build = await agent.startsABuild();
      await desk.shows(RUNNING);
      const [stillWorking, lost] = mode === "terminal" ? [14, 19] : [2, 4];
      await desk.showsAt(fromNow(stillWorking * MINUTE), RUNNING);
      const later = fromNow(lost * MINUTE);
      await desk.showsAt(later, LOST);
      await agent.finishes(build);
      await agent.ends();
      await desk.showsAt(later, DONE);
    },
  },
  {
    name: "heartbeats keep a turn alive while it sends no event",
    modes: HEADLESS,
    async play({ start, desk }) {
      await (await start()).thinks();
      await desk.shows(RUNNING);
      // Only a heartbeat that is still to come can reach this far.
      await desk.showsAt(fromNow(3 * MINUTE + 5_000), RUNNING);
    },
  },
  {
    name: "a turn that is silent for 15 minutes outside a tool is not counted as working",
    modes: TERMINAL,
    async play(scene) {
      await (await scene.start()).thinks();
      await isQuietAfter15Minutes(scene);
    },
  },
  {
    name: "a turn that keeps trying a failing API is not counted as working after 15 minutes",
    modes: TERMINAL,
    only: ["gemini", "opencode"],
    async play(scene) {
      await (await scene.start()).meetsAnApiFailure(500);
      await isQuietAfter15Minutes(scene);
    },
  },
];

async function isQuietAfter15Minutes({ desk, runtime }: Scene): Promise<void> {
  await desk.shows(RUNNING);
  // Gemini has no event for an interrupt, so its silence may only mean that the person pressed Esc.
  const look = runtime.name === "gemini" ? "unclear" : "blocked";
  await desk.showsAt((await desk.updated()) + 15 * MINUTE, { desk: look, says: /no word for 15m/ });
}
