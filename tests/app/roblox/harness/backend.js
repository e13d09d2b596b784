import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

import { createTemporaryDirectory, getMusterPath } from "./files.js";

const runningProcesses = new Set();
process.prependListener("exit", () => {
  for (const child of runningProcesses) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** A real `muster serve`, process on a free loopback port. */
export class Backend {
  #directory = createTemporaryDirectory();
  #agent = new Agent({ keepAlive: true });
  #executable;
  #child;
  #url;

  constructor(config, executable = getMusterPath()) {
    this.#executable = executable;
    this.writeConfig(config);
  }

  writeConfig(config) {
    writeFileSync(join(this.#directory, "muster.toml"), config);
  }

  async start() {
    const options = ["--config", "muster.toml", "--listen", "127.0.0.1:0", "--threads", "1"];
    // Log to a file, because the backend drops log entries when a pipe's reader is slow.
    const log = openSync(join(this.#directory, "log"), "w");
    const child = spawn(this.#executable, ["serve", ...options], {
      cwd: this.#directory,
      stdio: ["ignore", "ignore", log],
    });
    closeSync(log);
    await once(child, "spawn");
    runningProcesses.add(child);
    child.on("close", () => runningProcesses.delete(child));
    this.#child = child;
    this.#url = await this.#waitForListenUrl();
    while (!(await fetch(`${this.#url}/healthz`)).ok) await setTimeout(20);
    return this;
  }

  async #waitForListenUrl() {
    for (; runningProcesses.has(this.#child); await setTimeout(10)) {
      const listening = this.#log.match(/listening on (\S+)\n/);
      if (listening) return listening[1];
    }
    throw new Error(`muster serve exited:\n${this.#log}`);
  }

  get #log() {
    return readFileSync(join(this.#directory, "log"), "utf8");
  }

  get url() {
    return this.#url;
  }

  /** Returns the API key of the universe `name`, or the operator key if `name` is "operator". */
  key(name) {
    return readFileSync(join(this.#directory, `muster-data/keys/${name}.key`), "utf8").trim();
  }

  /** Resolves to the HTTP status and body, or to 0 and the name of Roblox's HttpError. */
  async post(path, authorization, body) {
    if (!this.#url) return [0, "ConnectFail"];
    const options = { method: "POST", agent: this.#agent, headers: { authorization } };
    try {
      const response = await new Promise((resolve, reject) => {
        request(this.#url + path, options, resolve)
          .on("error", reject)
          .end(body);
      });
      return [response.statusCode, await text(response)];
    } catch {
      return [0, "NetFail"];
    }
  }

  async #terminate(signal) {
    this.#url = undefined;
    this.#agent.destroy();
    if (runningProcesses.has(this.#child)) {
      this.#child.kill(signal);
      await once(this.#child, "close");
    }
  }

  kill() {
    return this.#terminate("SIGKILL");
  }

  /** Deletes the stored matches, as a restore of an older backup does. Call after `kill`. */
  deleteMatches() {
    for (const suffix of ["", "-wal", "-shm"]) {
      rmSync(join(this.#directory, `muster-data/muster.db${suffix}`), { force: true });
    }
  }

  /** Throws if the backend exits with an error, as after a crash or a sanitizer report. */
  async stop() {
    if (!this.#url) return;
    await this.#terminate("SIGTERM");
    if (this.#child.exitCode !== 0) throw new Error(`muster serve failed:\n${this.#log}`);
  }
}
