// Requests for a person's permission or answer.

import { expect } from "@playwright/test";

import { HOUR, MINUTE } from "../../support/office";
import { newCall } from "../agent";
import { child } from "../signs";
import { DONE, FAILED, fromNow, HEADLESS, RUNNING, type Scenario, STOPPED, TERMINAL, WAITING } from "./scenario";

export const requests: Scenario[] = [
  {
    name: "a request blocks the desk until it is approved, however long its command then takes",
    modes: TERMINAL,
    async play({ start, desk }) {
      const agent = await start();
      const deploy = await agent.asksToDeploy();
      await desk.shows(WAITING);
      await agent.isApproved(deploy);
      await desk.shows(RUNNING);
      await desk.showsAt(fromNow(4 * MINUTE), RUNNING);
      await agent.finishes(deploy);
      await agent.ends();
      await desk.shows(DONE);
    },
  },
  {
    name: "a request that is left for 25 hours still needs a person",
    modes: TERMINAL,
    async play({ start, desk }) {
      await (await start()).asksToDeploy();
      await desk.shows(WAITING);
      await desk.showsAt(fromNow(10 * MINUTE), WAITING);
      await desk.showsAt(fromNow(25 * HOUR), { desk: "blocked" });
    },
  },
  {
    name: "denying a request stops the turn, and alerts nobody",
    modes: TERMINAL,
    async play({ start, desk }) {
      const agent = await start();
      const deploy = await agent.asksToDeploy();
      await desk.shows(WAITING);
      await agent.isDenied(deploy);
      await desk.shows(STOPPED);
      await desk.showsAt(fromNow(HOUR), STOPPED);
    },
  },
  {
    name: "a question blocks the desk until it is answered",
    modes: TERMINAL,
    only: ["claude"],
    async play({ start, desk }) {
      const agent = await start();
      const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
      const input = { questions: [{ question: "Which database?", header: "Database", multiSelect: false, options }] };
      const question = newCall({ name: "AskUserQuestion", input });
      agent.modelReplies({ calls: [question] });
      await agent.sends([...agent.signs.called(question), ...agent.signs.asked(question)]);
      await desk.shows(WAITING);
      await agent.isApproved(question);
      const answered = { ...question, input: { ...input, answers: { "Which database?": "Postgres" } } };
      await agent.sends([...agent.signs.finished(answered), ...agent.movedOn]);
      await desk.shows(RUNNING);
    },
  },
  {
    name: "a request stands when a parallel command ends",
    modes: TERMINAL,
    only: ["codex", "opencode"],
    async play({ start, desk, runtime }) {
      const agent = await start();
      const [build, deploy] = [agent.command("build"), agent.command("deploy")];
      const { signs } = agent;
      agent.modelReplies({ calls: [build, deploy] });
      await agent.sends(
        [...signs.called(build), ...signs.called(deploy), ...signs.asked(deploy), child(build.command)],
        "in any order",
      );
      await desk.shows(WAITING);
      agent.letsFinish(build);
      // Codex keeps that to itself until the request is answered.
      if (runtime.name !== "codex") await agent.sends(signs.finished(build));
      await desk.shows(WAITING);
    },
  },
  {
    name: "a request stands when a parallel read ends",
    modes: TERMINAL,
    only: ["claude"],
    async play({ start, desk, host }) {
      const agent = await start();
      // It runs only tools that change nothing side by side, and asks before it reads outside the project.
      const outside = newCall({ name: "Bash", input: { command: "cat /etc/passwd" } });
      const read = newCall({ name: "Read", input: { file_path: `${host.project}/build` } });
      const { signs } = agent;
      agent.modelReplies({ calls: [outside, read] });
      await agent.sends(
        [...signs.called(outside), ...signs.called(read), ...signs.asked(outside), ...signs.finished(read)],
        "in any order",
      );
      await desk.shows(WAITING);
    },
  },
  {
    name: "one conversation's request and another's API failure are both shown",
    modes: TERMINAL,
    async play({ start, desk, runtime }) {
      const asking = await start();
      const deploy = await asking.asksToDeploy();
      // The others try a rate limit again for minutes.
      await (await start()).meetsAnApiFailure(["claude", "codex"].includes(runtime.name) ? 429 : undefined);
      await desk.shows({ desk: "blocked", jobs: ["waiting", "failed"] });
      expect(await desk.jobs()).toMatchObject([
        { waits: [expect.anything()] },
        { summary: expect.stringMatching(/\w/) },
      ]);
      await asking.isApproved(deploy);
      await asking.finishes(deploy);
      await asking.ends();
      await desk.shows({ desk: "blocked", jobs: ["done", "failed"] });
    },
  },
  {
    name: "a run that is refused a tool and runs no other has failed, though it exits well",
    modes: HEADLESS,
    async play({ start, desk, runtime }) {
      const agent = await start();
      await agent.isRefusedADeploy();
      await (runtime.goesOnAfterRefusal ? agent.ends() : agent.exits());
      await desk.shows({ ...FAILED, says: /refused/ });
    },
  },
  {
    name: "a run that is refused a tool and runs another is done, and says what was refused",
    modes: HEADLESS,
    only: ["claude", "codex", "gemini"],
    async play({ start, desk }) {
      const agent = await start();
      await agent.isRefusedADeploy();
      await agent.thinks();
      await desk.shows(RUNNING);
      await agent.builds();
      await agent.ends();
      await desk.shows({ ...DONE, says: /refused/ });
    },
  },
];
