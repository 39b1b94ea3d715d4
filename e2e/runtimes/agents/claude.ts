import { event, type Event, type Fields, madeUpId, perhaps, transcript } from "../signs";
import { type Background, type Call, recordingHooks, REPLY, type Runtime, type Speaker } from "./runtime";

const EVENTS = [
  ...["SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SessionEnd"],
  ...["PreToolUse", "PermissionRequest", "Notification", "PostToolUse", "PostToolUseFailure", "PostToolBatch"],
  ...["SubagentStart", "SubagentStop"],
];

export const claude: Runtime = {
  name: "claude",
  environment: ({ modelUrl }) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_AUTH_TOKEN: "made-up",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
  }),
  files: ({ projects, recording }) => ({
    ".claude.json": {
      hasCompletedOnboarding: true,
      projects: Object.fromEntries(projects.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    },
    ".claude/settings.json": { permissions: { allow: ["Bash(./build:*)"] }, hooks: recordingHooks(recording, EVENTS) },
  }),
  arguments: (mode, prompt) => ["--permission-mode", "default", ...(mode === "headless" ? ["-p"] : []), prompt],
  hooksIn: { home: ".claude/settings.json", project: ".claude/settings.local.json" },
  hookEnvironment: (mode, pid, folder) => ({
    CLAUDE_PID: String(pid),
    CLAUDE_PROJECT_DIR: folder,
    CLAUDE_CODE_SESSION_ATTENDED: mode === "terminal" ? "1" : "0",
  }),
  terminal: {
    approve: { when: /Do you want to proceed|enter to select/, press: ["Enter"] },
    deny: { when: /Do you want to proceed/, press: ["Escape"] },
    escape: { when: /esc to interrupt/, press: ["Escape"] },
    clear: "/clear",
  },
  tools: {
    shell: (command) => ({ name: "Bash", input: { command } }),
    subagent: (prompt) => ({
      name: "Agent",
      input: { description: "Help", prompt, subagent_type: "general-purpose" },
    }),
  },
  subagents: "beside",
  fatalStatus: () => 500,
  goesOnAfterRefusal: true,

  sends(speaker) {
    const { session, mode } = speaker;
    const own = (name: string, fields: Fields = {}) => claudeEvent(speaker, name, fields);
    const tool = (call: Call) => ({ tool_name: call.name, tool_input: call.input });
    const finished = (call: Call) => own("PostToolUse", { ...tool(call), tool_use_id: call.id });
    const closed = (reason: string) => event("SessionEnd", { session_id: session, reason });
    const running = (tasks: Background[]) => ({ background_tasks: tasks.map((it) => ({ ...it, status: "running" })) });
    return {
      opened: () => [event("SessionStart", { session_id: session, source: "startup" })],
      prompted: () => [own("UserPromptSubmit", { prompt: speaker.prompt })],
      called: (call) => [own("PreToolUse", { ...tool(call), tool_use_id: call.id })],
      asked: (call) => [
        own("PermissionRequest", tool(call)),
        // This follows after six seconds, unless the person has answered.
        perhaps(event("Notification", { session_id: session, notification_type: "permission_prompt" })),
      ],
      approved: () => [],
      denied: () => [own("Interrupt", { reason: "permission_denied" })],
      refused: (call) => [own("PermissionRequest", tool(call))],
      finished: (call) => [finished(call)],
      movedOn: () => [own("PostToolBatch")],
      escaped: () => [own("Interrupt", { reason: "stop" })],
      apiFailed(status) {
        const error = status === 429 ? "rate_limit" : "server_error";
        const failure = own("StopFailure", { error });
        // A headless run exits without waiting for this hook.
        if (mode === "terminal") return [failure];
        return [transcript(session, { type: "assistant", isApiErrorMessage: true, error }), perhaps(failure)];
      },
      delegated: (call, subagent) => [finished(call), own("PostToolBatch"), claudeEvent(subagent, "SubagentStart")],
      returned(_, subagent) {
        const stopped = claudeEvent(
          subagent,
          "SubagentStop",
          running([{ id: subagent.subagent ?? "", type: "subagent" }]),
        );
        // It prompts itself with the result.
        speaker.turn = madeUpId("turn");
        return [stopped, own("UserPromptSubmit", { prompt: "<task-notification>…" })];
      },
      ended: (background) => [own("Stop", { last_assistant_message: REPLY, ...running(background) })],
      exited: () => [closed("other")],
      terminated: () => [closed("other")],
      hungUp: () => [closed("other")],
      cleared: (next) => [closed("clear"), event("SessionStart", { session_id: next, source: "clear" })],
    };
  },
};

export function claudeEvent({ session, turn, subagent }: Speaker, name: string, fields: Fields = {}): Event {
  const agent = subagent && { agent_id: subagent, agent_type: "general-purpose" };
  return event(name, { session_id: session, prompt_id: turn, ...agent, ...fields });
}
