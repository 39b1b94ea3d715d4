import { event, type Fields, perhaps, transcript } from "../signs";
import { type Call, recordingHooks, REPLY, type Runtime } from "./runtime";

const EVENTS = ["SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd"];

export const gemini: Runtime = {
  name: "gemini",
  environment: ({ modelUrl }) => ({
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_API_KEY: "made-up",
    GEMINI_CLI_NO_RELAUNCH: "1",
  }),
  files: ({ mode, projects, recording }) => ({
    ".gemini/settings.json": {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, ...(mode === "headless" && { maxAttempts: 1 }) },
      privacy: { usageStatisticsEnabled: false },
      hooks: recordingHooks(recording, EVENTS),
    },
    ".gemini/trustedFolders.json": Object.fromEntries(projects.map((folder) => [folder, "TRUST_FOLDER"])),
    ".gemini/policies/allowed.toml": `rule = [
      { toolName = "run_shell_command", commandPrefix = "./build", decision = "allow", priority = 100 },
      { toolName = "invoke_agent", decision = "allow", priority = 100 },
    ]`,
  }),
  arguments: (mode, prompt) => ["-m", "gemini-2.5-flash", mode === "headless" ? "-p" : "-i", prompt],
  hooksIn: { home: ".gemini/settings.json", project: ".gemini/settings.json" },
  hookEnvironment: (_mode, _pid, folder) => ({ GEMINI_PROJECT_DIR: folder, CLAUDE_PROJECT_DIR: folder }),
  terminal: {
    approve: { when: /Allow once/, press: ["Enter"] },
    deny: { when: /Allow once/, press: ["Escape"] },
    escape: { when: /esc to cancel/, press: ["Escape"] },
    clear: "/clear",
  },
  tools: {
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    subagent: (prompt) => ({ name: "invoke_agent", input: { agent_name: "generalist", prompt } }),
  },
  subagents: "inside",
  fatalStatus: (mode) => (mode === "headless" ? 500 : 400),
  goesOnAfterRefusal: true,

  sends({ session, mode, prompt }) {
    const own = (name: string, fields: Fields = {}) => event(name, { session_id: session, ...fields });
    const tool = (call: Call) => ({ tool_name: call.name, tool_input: call.input });
    const cancelled = () => [transcript(session, { type: "info", content: "Request cancelled." })];
    const closed = () => [own("SessionEnd", { reason: "exit" }), perhaps(own("SessionEnd", { reason: "exit" }))];
    return {
      opened: () => [own("SessionStart", { source: "startup" })],
      prompted: () => [own("BeforeAgent", { prompt })],
      called: (call) => [own("BeforeTool", tool(call))],
      asked: ({ command }) => [
        own("Notification", { notification_type: "ToolPermission", details: { type: "exec", command } }),
      ],
      approved: () => [],
      denied: cancelled,
      refused: () => [],
      finished: (call) => [own("AfterTool", tool(call))],
      escaped: cancelled,
      apiFailed(status) {
        // In a terminal it tries a 500 again for minutes, and ends the turn as usual after a 400.
        if (mode === "headless" || status !== 400) return [];
        return [
          transcript(session, { type: "error", content: "[API Error: …" }),
          own("AfterAgent", { prompt, prompt_response: "[no response text]" }),
        ];
      },
      delegated: () => [],
      returned: (call) => [
        own("BeforeTool", { tool_name: "complete_task", tool_input: { result: { response: REPLY } } }),
        own("AfterTool", { tool_name: "complete_task", tool_input: { result: { response: REPLY } } }),
        own("AfterTool", tool(call)),
      ],
      ended: () => [own("AfterAgent", { prompt, prompt_response: REPLY })],
      exited: closed,
      terminated: closed,
      hungUp: closed,
      cleared: (next) => [
        own("SessionEnd", { reason: "clear" }),
        event("SessionStart", { session_id: next, source: "clear" }),
      ],
    };
  },
};
