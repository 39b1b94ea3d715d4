// The ways in which a turn ends, and what mends a bad one.

import { expect } from "@playwright/test";

import { DAY, HOUR } from "../../support/office";
import { newCall } from "../agent";
import { claudeEvent } from "../agents/claude";
import { DESK } from "../host";
import { child, event, madeUpId, perhaps, transcript } from "../signs";
import { BOTH, DONE, FAILED, fromNow, HEADLESS, LOST, RUNNING, type Scenario, STOPPED, TERMINAL } from "./scenario";

export const endings: Scenario[] = [
  {
    name: "a turn that ends well is done, and the desk then rests",
    modes: BOTH,
    async play({ start, desk, runtime, mode }) {
      const agent = await start();
      await desk.shows(RUNNING);
      const build = await agent.startsABuild();
      await desk.shows(RUNNING);
      await agent.finishes(build);
      await agent.ends();
      await desk.shows(DONE);
      const [job] = await desk.jobs();
      expect({ attended: false, ...job }).toMatchObject({
        source: runtime.name,
        attended: mode === "terminal",
        branch: "main",
      });
      await desk.showsAt(fromNow(10 * DAY), DONE);
    },
  },
  {
    name: "a turn whose API fails has failed, until a later one is done",
    modes: HEADLESS,
    async play({ start, desk }) {
      await (await start()).meetsAnApiFailure();
      await desk.shows(FAILED);
      await desk.showsAt(fromNow(25 * HOUR), FAILED);
      const next = await start();
      await desk.shows({ desk: "blocked", jobs: ["failed", "running"] });
      await next.ends();
      await desk.shows({ desk: "resting", jobs: ["failed", "done"] });
    },
  },
  {
    name: "an API failure needs a person, until its conversation works again",
    modes: TERMINAL,
    async play({ start, desk }) {
      const agent = await start();
      await agent.meetsAnApiFailure();
      await desk.shows(FAILED);
      await desk.showsAt(fromNow(25 * HOUR), FAILED);
      await agent.isPromptedAgain();
      await agent.ends();
      await desk.shows({ desk: "resting", jobs: ["failed", "done"] });
    },
  },
  {
    name: "clearing a conversation mends its API failure",
    modes: TERMINAL,
    only: ["claude", "gemini"],
    async play({ start, desk }) {
      const agent = await start();
      await agent.meetsAnApiFailure();
      await desk.shows(FAILED);
      await agent.isCleared();
      await desk.shows({ desk: "resting", jobs: ["failed"] });
    },
  },
  {
    name: "compacting a conversation does not mend its API failure",
    modes: TERMINAL,
    only: ["claude"],
    async play({ start, desk }) {
      const agent = await start();
      await agent.builds();
      await agent.meetsAnApiFailure();
      await desk.shows(FAILED);
      const session_id = agent.speaker.session;
      agent.modelRecovers();
      await agent.types("/compact");
      await agent.sends([
        perhaps(event("SubagentStop", { session_id, agent_id: "…", agent_type: "" })),
        event("SessionStart", { session_id, source: "compact" }),
      ]);
      await desk.shows(FAILED);
    },
  },
  {
    name: "a run that is out of turns has failed",
    modes: HEADLESS,
    only: ["claude"],
    async play({ start, desk }) {
      const agent = await start({ flags: ["--max-turns", "1"] });
      await agent.builds();
      const outOfTurns = transcript(agent.speaker.session, {
        type: "attachment",
        attachment: { type: "max_turns_reached" },
      });
      await agent.exits([outOfTurns, ...agent.signs.exited()]);
      await desk.shows(FAILED);
    },
  },
  {
    name: "a run that is out of budget has failed",
    modes: HEADLESS,
    only: ["claude"],
    async play({ start, desk }) {
      const agent = await start({ flags: ["--max-budget-usd", "0.0001"] });
      const build = agent.command("build");
      agent.modelReplies({ calls: [build] });
      await agent.exits([...agent.signs.called(build).map(perhaps), ...agent.signs.exited()]);
      await desk.shows(FAILED);
    },
  },
  {
    name: "a run that gets SIGTERM needs attention",
    modes: HEADLESS,
    async play({ start, desk, runtime }) {
      const agent = await start();
      await agent.thinks();
      await desk.shows(RUNNING);
      await agent.isTerminated();
      // opencode dies of it without a word.
      await desk.shows(runtime.name === "opencode" ? LOST : FAILED);
    },
  },
  {
    name: "a turn that is killed is lost, and stays so",
    modes: BOTH,
    async play({ start, desk }) {
      const agent = await start();
      await agent.thinks();
      await desk.shows(RUNNING);
      await agent.isKilled();
      await desk.shows(LOST);
      await desk.showsAt(fromNow(25 * HOUR), LOST);
    },
  },
  {
    name: "a turn that was killed at a request does not come back to block the desk",
    modes: TERMINAL,
    async play({ start, desk, host }) {
      const agent = await start();
      await agent.asksToDeploy();
      await agent.isKilled();
      await desk.shows(LOST);
      await host.office.run("report", DESK, "--state", "idle");
      await desk.shows({ desk: "resting", jobs: ["lost"] });
      await (await start()).ends();
      await desk.shows({ desk: "resting", jobs: ["lost", "done"] });
    },
  },
  {
    name: "Esc during a model call stops the turn, and alerts nobody",
    modes: TERMINAL,
    async play({ start, desk }) {
      await (await start()).isEscaped();
      await desk.shows(STOPPED);
      await desk.showsAt(fromNow(HOUR), STOPPED);
    },
  },
  {
    name: "closing the terminal stops the turn, and alerts nobody",
    modes: TERMINAL,
    only: ["claude", "gemini", "opencode"],
    async play({ start, desk }) {
      const agent = await start();
      await agent.thinks();
      await desk.shows(RUNNING);
      await agent.losesItsTerminal();
      await desk.shows(STOPPED);
    },
  },
  {
    name: "a turn that its daemon carries on after the terminal is closed is still working",
    modes: TERMINAL,
    only: ["codex"],
    async play({ start, desk }) {
      const agent = await start();
      await agent.thinks();
      await desk.shows(RUNNING);
      await agent.losesItsTerminal();
      await desk.shows(RUNNING);
      await agent.ends();
      await desk.shows(DONE);
    },
  },
  {
    name: "a background shell that outlives the turn is mentioned, and holds nothing open",
    modes: TERMINAL,
    only: ["claude"],
    async play({ start, desk }) {
      const agent = await start();
      const command = "./build for-ever";
      const call = newCall({ name: "Bash", input: { command, run_in_background: true } });
      const id = madeUpId("shell");
      agent.modelReplies({ calls: [call] });
      const fields = {
        tool_name: "Bash",
        tool_input: call.input,
        tool_use_id: call.id,
        tool_response: { backgroundTaskId: id },
      };
      await agent.sends([
        ...agent.signs.called(call),
        child(command),
        claudeEvent(agent.speaker, "PostToolUse", fields),
      ]);
      await agent.sends(agent.movedOn);
      await agent.stops({ id, type: "shell" });
      await desk.shows({ ...DONE, says: /background/ });
    },
  },
];
