// What the choices of `hook install` lead to.

import { expect } from "@playwright/test";

import { DONE, HEADLESS, RUNNING, type Scenario } from "./scenario";

export const installing: Scenario[] = [
  {
    name: "the worktrees of a repository share its desk, and each job names its branch",
    modes: HEADLESS,
    install: ["--user"],
    async play({ start, desk, host }) {
      await (await start({ folder: host.worktree })).ends();
      await desk.shows(DONE);
      await (await start()).ends();
      await desk.shows({ desk: "resting", jobs: ["done", "done"] });
      expect((await desk.jobs()).map((job) => job.branch)).toEqual(["main", "payouts"]);
    },
  },
  {
    name: "with --words, the job has a line of the prompt and of the current step",
    modes: HEADLESS,
    install: ["--words"],
    async play({ start, desk }) {
      const agent = await start();
      await desk.shows({ ...RUNNING, says: new RegExp(agent.speaker.prompt) });
      const build = await agent.startsABuild();
      await desk.shows({ ...RUNNING, says: new RegExp(build.command) });
    },
  },
];
