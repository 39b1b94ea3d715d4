// Plays every scenario with every runtime: the real one in the project `runtimes`, and a stand-in in `replay`.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

import { expect, test } from "@playwright/test";

import { BINARY } from "../support/binary";
import { Conversation, type Stage } from "./agent";
import { claude } from "./agents/claude";
import { codex } from "./agents/codex";
import { gemini } from "./agents/gemini";
import { opencode } from "./agents/opencode";
import { type Mode, REPLY, type Runtime } from "./agents/runtime";
import { Desk } from "./desk";
import { Host, type Process, signal } from "./host";
import { Model } from "./model/server";
import { Real, realPrograms } from "./real";
import { Replay } from "./replay";
import { endings } from "./scenarios/endings";
import { installing } from "./scenarios/installing";
import { requests } from "./scenarios/requests";
import type { Scenario } from "./scenarios/scenario";
import { subagents } from "./scenarios/subagents";
import { time } from "./scenarios/time";

for (const runtime of [claude, codex, gemini, opencode]) {
  for (const scenario of [...endings, ...requests, ...subagents, ...time, ...installing]) {
    if (scenario.only && !scenario.only.includes(runtime.name)) continue;
    for (const mode of scenario.modes) {
      test(`${runtime.name}, ${mode}: ${scenario.name}`, ({}, { project }) =>
        play(scenario, runtime, mode, project.name === "runtimes"));
    }
  }
}

async function play(scenario: Scenario, runtime: Runtime, mode: Mode, isReal: boolean): Promise<void> {
  const programs = isReal ? realPrograms() : undefined;
  const model = await Model.start();
  const host = new Host(runtime, mode, model.url, programs);
  const player = isReal ? new Real(host) : new Replay(host, runtime);
  const stage: Stage = { runtime, host, script: model.script, player, programs: [] };
  const { dir, stateDir } = host.office;
  try {
    host.run(
      BINARY,
      "hook",
      "install",
      runtime.name,
      "--dir",
      dir,
      "--state-dir",
      stateDir,
      ...(scenario.install ?? []),
    );
    await scenario.play({
      runtime,
      mode,
      host,
      desk: new Desk(stage),
      start: (launch) => Conversation.start(stage, { mode, ...launch }),
    });
    player.hasSentNothingElse();
    await leavesNoWitness(host);
    if (!scenario.install?.includes("--words")) copiedNoWords(dir);
  } catch (error) {
    await keepEvidence(stage);
    throw error;
  } finally {
    model[Symbol.dispose]();
    host[Symbol.dispose]();
  }
}

async function leavesNoWitness(host: Host): Promise<void> {
  const isLamplight = (process: Process) => path.basename(process.arguments[0] ?? "") === path.basename(BINARY);
  signal(
    host.processes().filter((process) => !isLamplight(process)),
    "SIGKILL",
  );
  await expect.poll(() => host.processes().filter(isLamplight), "No witness outlives its runtime").toEqual([]);
}

function copiedNoWords(office: string): void {
  const files = readdirSync(office, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const file of files.map((entry) => path.join(entry.parentPath, entry.name))) {
    expect(readFileSync(file, "utf8"), file).not.toMatch(new RegExp(`balance-the-ledger|target-\\d|${REPLY}`));
  }
}

async function keepEvidence({ host, programs }: Stage): Promise<void> {
  const evidence = {
    "events.jsonl": readFileSync(host.recording, "utf8"),
    "screens.txt": programs.map((program) => program.screen()).join("\n"),
    "processes.txt": host
      .processes()
      .map((process) => process.arguments.join(" "))
      .join("\n"),
    "hook-log.txt": await host.office.run("hook", "log"),
  };
  for (const [name, text] of Object.entries(evidence)) host.write(test.info().outputPath(name), text);
}
