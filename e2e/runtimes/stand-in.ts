// The program that takes a runtime's place in the replay. It has the runtime's name and arguments, and
// calls the hooks or plugins that it finds installed, so that Lamplight has a real process to watch.
// It is compiled alone, so it may import only types from this folder.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";

import type { Fields } from "./signs";

export type Order =
  | { kind: "daemon"; arguments: string[] }
  | { kind: "process"; command: string; folder: string }
  | {
      kind: "event";
      name: string;
      fields: Fields;
      folder: string;
      hooksIn: string[];
      environment: Record<string, string>;
    };

interface Settings {
  hooks?: Record<string, { hooks: { command: string }[] }[] | undefined>;
}
type Plugin = Record<string, ((...args: unknown[]) => unknown) | undefined>;

const self = process.argv[1] ?? "";
let plugins: Plugin[] | undefined;

async function obey(order: Order): Promise<number | undefined> {
  if (order.kind === "daemon") return spawn(self, order.arguments, { detached: true, stdio: "ignore" }).pid;
  if (order.kind === "process") {
    return spawn("bash", ["-c", order.command], { cwd: order.folder, detached: true, stdio: "ignore" }).pid;
  }
  Object.assign(process.env, order.environment);
  const places = order.hooksIn.filter((place) => existsSync(place));
  if (path.basename(self) === "opencode") await callPlugins(places, order.folder, order.name, order.fields);
  else callHooks(places, order.folder, order.name, order.fields);
  return undefined;
}

function callHooks(files: string[], cwd: string, name: string, fields: Fields): void {
  const groups = files.flatMap((file) => (JSON.parse(readFileSync(file, "utf8")) as Settings).hooks?.[name] ?? []);
  for (const { command } of groups.flatMap((group) => group.hooks)) {
    const input = JSON.stringify({ hook_event_name: name, cwd, ...fields });
    // This waits for the hook's streams to close, as a runtime does.
    const { status, stderr } = spawnSync("bash", ["-c", command], { cwd, input, encoding: "utf8" });
    if (status !== 0) throw new Error(`The hook for ${name} ended with ${String(status)}: ${stderr}`);
  }
}

async function callPlugins(folders: string[], directory: string, name: string, fields: Fields): Promise<void> {
  if (!plugins) {
    plugins = [];
    for (const file of folders.flatMap((folder) => readdirSync(folder).map((entry) => path.join(folder, entry)))) {
      const module = (await import(`data:text/javascript,${encodeURIComponent(readFileSync(file, "utf8"))}`)) as Fields;
      for (const create of Object.values(module) as ((context: Fields) => Promise<Plugin>)[]) {
        plugins.push(await create({ directory, worktree: directory }));
      }
    }
  }
  for (const plugin of plugins) {
    if (fields.properties) await plugin.event?.({ event: { type: name, properties: fields.properties } });
    else await plugin[name]?.(fields.input, fields.output);
  }
}

// The scenario says what it sends after a signal, and when it then exits.
for (const name of ["SIGTERM", "SIGHUP"]) process.on(name, () => undefined);

const server = createServer((request, response) => {
  json(request)
    .then((order) => obey(order as Order))
    .then((pid) => response.end(JSON.stringify({ pid })))
    .catch((error: unknown) => response.end(JSON.stringify({ error: String(error) })));
});
// The socket has its name only once it takes connections.
const socket = path.join(process.env.TMPDIR ?? "", String(process.pid));
await once(server.listen(socket), "listening");
renameSync(socket, `${socket}.socket`);
