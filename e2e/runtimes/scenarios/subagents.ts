import { BOTH, DONE, FAILED, HEADLESS, RUNNING, type Scenario, type Scene, TERMINAL, WAITING } from "./scenario";

export const subagents: Scenario[] = [
  {
    name: "a subagent that works inside a tool call is part of the turn",
    modes: BOTH,
    only: ["gemini", "opencode"],
    async play({ start, desk }) {
      const agent = await start();
      const subagent = await agent.startsASubagent();
      await subagent.builds();
      await desk.shows(RUNNING);
      await subagent.returns();
      await desk.shows(RUNNING);
      await agent.ends();
      await desk.shows(DONE);
    },
  },
  {
    name: "a subagent keeps the turn open after its parent stops",
    modes: BOTH,
    only: ["claude"],
    play: outlastsItsParent,
  },
  {
    name: "a subagent keeps the turn open after its parent stops",
    modes: TERMINAL,
    only: ["codex"],
    play: outlastsItsParent,
  },
  {
    name: "a run that exits while its subagent works has failed",
    modes: HEADLESS,
    only: ["codex"],
    async play({ start, desk }) {
      const agent = await start();
      const subagent = await agent.startsASubagent();
      await subagent.thinks();
      await agent.ends();
      await desk.shows(FAILED);
    },
  },
  {
    name: "a subagent's request blocks the desk, whatever its parent does",
    modes: TERMINAL,
    async play({ start, desk, runtime }) {
      const agent = await start();
      const subagent = await agent.startsASubagent();
      const deploy = await subagent.asksToDeploy();
      await desk.shows(WAITING);
      if (runtime.subagents === "beside") {
        await agent.stops(subagent.task);
        await desk.shows(WAITING);
      }
      await subagent.isApproved(deploy);
      await desk.shows(RUNNING);
    },
  },
];

async function outlastsItsParent({ start, desk, runtime }: Scene): Promise<void> {
  const agent = await start();
  const subagent = await agent.startsASubagent();
  await agent.stops(subagent.task);
  await desk.shows(RUNNING);
  await subagent.builds();
  await desk.shows(RUNNING);
  await subagent.returns();
  // Claude Code prompts itself with the subagent's result.
  if (runtime.name === "claude") await agent.ends();
  await desk.shows(DONE);
}
