import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { freePort } from "./free-port";
import type { Server } from "./server";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const SHIPPED_BACKEND = "http://127.0.0.1:7878/";

/** The real `trunk serve`, run from the repository's root in front of a server. */
export class Trunk implements AsyncDisposable {
  private readonly dist = mkdtempSync(path.join(tmpdir(), "lamplight-trunk-"));
  /** In the root, because Trunk reads the paths in its configuration from where that file lies. */
  private readonly configuration: string;
  private child?: ChildProcess;

  private constructor(private readonly port: number) {
    this.configuration = path.join(ROOT, `Trunk.${port}.toml`);
  }

  /** Resolves once Trunk has built the page and listens. */
  static async serve(server: Server): Promise<Trunk> {
    const trunk = new Trunk(await freePort());
    try {
      writeFileSync(trunk.configuration, configurationFor(server));
      await trunk.run();
    } catch (error) {
      await trunk[Symbol.asyncDispose]();
      throw error;
    }
    return trunk;
  }

  /** Ends in a slash. */
  get url(): string {
    return `http://127.0.0.1:${this.port}/`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.child?.kill("SIGTERM")) await once(this.child, "exit");
    for (const made of [this.configuration, this.dist]) rmSync(made, { recursive: true, force: true });
  }

  private async run(): Promise<void> {
    const options = ["--config", this.configuration, "--dist", this.dist, "--port", String(this.port)];
    const child = spawn("trunk", ["serve", "--offline", "--skip-version-check", ...options], {
      cwd: ROOT,
      env: {
        ...process.env,
        // Where cli/build.rs compiles the page, and where scripts/test puts wasm-bindgen.
        CARGO_TARGET_DIR: path.join(TARGET, "frontend"),
        PATH: [path.join(TARGET, "bin"), process.env.PATH].join(path.delimiter),
        // Trunk refuses NO_COLOR=1.
        NO_COLOR: "true",
        NO_PROXY: "127.0.0.1",
      },
      stdio: ["ignore", "pipe", "pipe"],
    });
    await once(child, "spawn");
    this.child = child;
    let log = "";
    await new Promise<void>((resolve, reject) => {
      const fail = () => reject(new Error(`Trunk does not serve the page:\n${log}`));
      child.on("close", fail);
      for (const output of [child.stdout, child.stderr]) {
        output.on("data", (text) => {
          log += String(text);
          // After a failed build it goes on to listen all the same.
          if (log.includes(this.url)) (/\bERROR\b/.test(log) ? fail : resolve)();
        });
      }
    });
  }
}

/** The shipped Trunk.toml, with only the server's address changed. */
function configurationFor(server: Server): string {
  const text = readFileSync(path.join(ROOT, "Trunk.toml"), "utf8").replaceAll(SHIPPED_BACKEND, server.url);
  const stray = text.match(/^\s*backend\b.*/gm)?.find((line) => !line.includes(server.url));
  if (stray) throw new Error(`Trunk.toml has a proxy that does not lead to ${SHIPPED_BACKEND}: ${stray}`);
  return text;
}
