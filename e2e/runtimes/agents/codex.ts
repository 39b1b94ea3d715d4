import { event, type Event, type Fields, madeUpId, transcript } from "../signs";
import { type Call, recordingHooks, REPLY, type Runtime, type Speaker } from "./runtime";

const EVENTS = [
  ...["SessionStart", "UserPromptSubmit", "Stop", "Interrupt", "SessionEnd"],
  ...["PreToolUse", "PermissionRequest", "PostToolUse", "SubagentStart", "SubagentStop"],
];
const JUSTIFICATION = "May I?";

export const codex: Runtime = {
  name: "codex",
  environment: () => ({ MODEL_KEY: "made-up" }),
  files: ({ modelUrl, projects, recording }) => ({
    ".codex/hooks.json": { hooks: recordingHooks(recording, EVENTS) },
    ".codex/config.toml": `
      model = "scripted"
      model_provider = "scripted"
      check_for_update_on_startup = false
      sandbox_mode = "workspace-write"
      approval_policy = "on-request"
      [model_providers.scripted]
      name = "scripted"
      base_url = "${modelUrl}/v1"
      env_key = "MODEL_KEY"
      wire_api = "responses"
      request_max_retries = 0
      stream_max_retries = 0
      [projects]
      ${projects.map((folder) => `"${folder}".trust_level = "trusted"`).join("\n")}`,
    // An allowed command runs outside the sandbox, which not every host can provide.
    ".codex/rules/default.rules": `prefix_rule(pattern = ["./build"], decision = "allow")`,
  }),
  arguments: (mode, prompt) => (mode === "headless" ? ["exec", "--dangerously-bypass-hook-trust", prompt] : [prompt]),
  daemon: ["app-server", "--listen", "unix://", "--managed-daemon"],
  hooksIn: { home: ".codex/hooks.json", project: ".codex/hooks.json" },
  hookEnvironment: () => ({}),
  terminal: {
    trust: { when: /Trust all and continue/, press: ["Down", "Enter"] },
    approve: { when: /Yes, proceed/, press: ["Enter"] },
    deny: { when: /Yes, proceed/, press: ["Escape"] },
    escape: { when: /esc to interrupt/, press: ["Escape"] },
  },
  tools: {
    shell: (cmd, needsPermission) => ({
      name: "exec_command",
      input: {
        cmd,
        yield_time_ms: 30_000,
        ...(needsPermission && { sandbox_permissions: "require_escalated", justification: JUSTIFICATION }),
      },
    }),
    subagent: (message) => ({ name: "spawn_agent", input: { message } }),
  },
  subagents: "beside",
  fatalStatus: () => 500,
  goesOnAfterRefusal: true,

  sends(speaker) {
    const { session, turn } = speaker;
    const own = (name: string, fields: Fields = {}) => codexEvent(speaker, name, fields);
    const tool = ({ id, name, input, command }: Call) => ({
      tool_use_id: id,
      ...(command ? { tool_name: "Bash", tool_input: { command } } : { tool_name: name, tool_input: input }),
    });
    const asked = ({ command }: Call) => [
      own("PermissionRequest", { tool_name: "Bash", tool_input: { command, description: JUSTIFICATION } }),
    ];
    const closed = event("SessionEnd", { session_id: session, reason: "other" });
    return {
      opened: () => [event("SessionStart", { session_id: session, source: "startup" })],
      prompted: () => [own("UserPromptSubmit", { prompt: speaker.prompt })],
      called: (call) => [own("PreToolUse", tool(call))],
      asked,
      approved: () => [],
      denied: () => [own("Interrupt")],
      refused: asked,
      finished: (call) => [own("PostToolUse", tool(call))],
      escaped: () => [own("Interrupt")],
      apiFailed(status) {
        const error =
          status === 500
            ? { message: "We’re currently…", codex_error_info: "internal_server_error" }
            : { message: "…" };
        return [transcript(session, { type: "event_msg", payload: { type: "task_complete", turn_id: turn, error } })];
      },
      delegated(call, subagent) {
        subagent.turn = madeUpId("turn");
        return [
          own("PostToolUse", tool(call)),
          codexEvent(subagent, "SubagentStart"),
          codexEvent(subagent, "UserPromptSubmit", { prompt: subagent.prompt }),
        ];
      },
      returned: (_, subagent) => [codexEvent(subagent, "SubagentStop")],
      ended: () => [own("Stop", { last_assistant_message: REPLY })],
      exited: () => [closed],
      terminated: () => [own("Interrupt"), closed],
      hungUp: () => [],
    };
  },
};

function codexEvent({ session, turn, subagent }: Speaker, name: string, fields: Fields = {}): Event {
  const agent = subagent && { agent_id: subagent, agent_type: "default" };
  return event(name, { session_id: session, turn_id: turn, ...agent, ...fields });
}
