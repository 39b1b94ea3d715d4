import { event, type Fields, perhaps, type Sign } from "../signs";
import type { Call, Runtime, Signs, Speaker } from "./runtime";

/** A plugin has a function for each of a few things, and one, `event`, for all that is on the bus. */
const recordingPlugin = (recording: string) => `
  import { appendFileSync } from "node:fs";
  const record = (name, fields) =>
    appendFileSync(${JSON.stringify(recording)}, JSON.stringify({ hook_event_name: name, ...fields }) + "\\n");
  const named = ["chat.message", "tool.execute.before", "tool.execute.after", "dispose"];
  export const Recorder = async () => ({
    ...Object.fromEntries(named.map((name) => [name, async (input, output) => record(name, { input, output })])),
    async event({ event: { type, properties } }) {
      if (/^(session\\.(created|status|idle|error)|permission\\.)/.test(type) || properties.part?.state?.status === "error") record(type, { properties });
    },
  });`;

export const opencode: Runtime = {
  name: "opencode",
  environment: () => ({
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    // It tries to install the types for plugins, and would wait for a registry.
    npm_config_offline: "true",
  }),
  files: ({ modelUrl, recording }) => ({
    ".config/opencode/opencode.json": {
      model: "anthropic/claude-sonnet-4-5",
      provider: {
        anthropic: { options: { baseURL: `${modelUrl}/v1`, apiKey: "made-up" }, models: { "claude-sonnet-4-5": {} } },
      },
      permission: { bash: { "*": "ask", "./build *": "allow" } },
    },
    ".config/opencode/plugins/recorder.js": recordingPlugin(recording),
  }),
  arguments: (mode, prompt) => [mode === "headless" ? "run" : "--prompt", prompt],
  hooksIn: { home: ".config/opencode/plugins", project: ".opencode/plugins" },
  hookEnvironment: (_mode, pid) => ({ OPENCODE: "1", OPENCODE_PID: String(pid) }),
  terminal: {
    approve: { when: /Allow once/, press: ["Enter"] },
    deny: { when: /Allow once/, press: ["Escape"] },
    escape: { when: /esc interrupt/, press: ["Escape", "Escape"] },
  },
  tools: {
    shell: (command) => ({ name: "bash", input: { command } }),
    subagent: (prompt) => ({ name: "task", input: { description: "Help", prompt, subagent_type: "general" } }),
  },
  subagents: "inside",
  fatalStatus: () => 400,
  goesOnAfterRefusal: false,
  sends,
};

function sends(speaker: Speaker): Signs {
  // A subagent has a session of its own.
  const sessionID = speaker.subagent ?? speaker.session;
  const bus = (name: string, properties: Fields = {}) => event(name, { properties: { sessionID, ...properties } });
  const status = (type: string) => bus("session.status", { status: { type } });
  const idle = [status("idle"), bus("session.idle")];
  const error = (name: string, data: Fields): Sign[] => [
    bus("session.error", { error: { name, data } }),
    ...idle,
    ...idle.map(perhaps),
  ];
  const tool = (call: Call) => ({ sessionID, tool: call.name, callID: call.id });
  const asked = (call: Call) =>
    bus("permission.asked", { id: call.request, permission: "bash", metadata: call.input, tool: { callID: call.id } });
  const replied = (call: Call, reply: string) => bus("permission.replied", { requestID: call.request, reply });
  const rejected = (call: Call) => [
    replied(call, "reject"),
    bus("message.part.updated", {
      part: { type: "tool", tool: call.name, callID: call.id, state: { status: "error" } },
    }),
    ...idle,
  ];
  const finished = (call: Call) =>
    event("tool.execute.after", { input: { ...tool(call), args: call.input }, output: {} });
  const disposed = event("dispose", {});
  return {
    opened: () => [bus("session.created", { info: { id: sessionID, parentID: speaker.subagent && speaker.session } })],
    prompted: () => [
      event("chat.message", { input: { sessionID }, output: { parts: [{ type: "text", text: speaker.prompt }] } }),
      status("busy"),
      perhaps(status("busy")),
    ],
    called: (call) => [event("tool.execute.before", { input: tool(call), output: { args: call.input } })],
    asked: (call) => [asked(call)],
    approved: (call) => [replied(call, "once")],
    denied: (call) => rejected(call),
    refused: (call) => [asked(call), ...rejected(call)],
    finished: (call) => [finished(call)],
    escaped: () => error("MessageAbortedError", {}),
    apiFailed: (statusCode) =>
      statusCode === 400 ? error("APIError", { statusCode }) : [status("retry"), perhaps(status("retry"))],
    delegated: (_, subagent) => [...sends(subagent).opened(), ...sends(subagent).prompted()],
    returned: (call, subagent) => [...sends(subagent).ended([]), finished(call)],
    ended: () => idle,
    exited: () => [disposed],
    terminated: () => [],
    hungUp: () => [disposed],
  };
}
