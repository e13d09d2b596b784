// Records the link traffic between the previous release's connector and backend, for
// replay.test.js. MUSTER_PREVIOUS is the path of that release's executable.

import { writeFileSync } from "node:fs";

import { Backend } from "../roblox/harness/backend.js";
import { Vm } from "../roblox/harness/vm.js";

const SCENARIO_TITLE = "the previous release's connector survives new links";

/** Records request and response bodies. The key is in a header, so it is never recorded. */
class RecordingBackend extends Backend {
  exchanges = [];

  async post(path, authorization, body) {
    const exchange = { path, request: JSON.parse(body) };
    // A poll's commands follow from all requests before its response.
    if (path !== "/v1/poll") this.exchanges.push(exchange);
    const [status, responseBody] = await super.post(path, authorization, body);
    if (status === 200) exchange.response = JSON.parse(responseBody);
    if (exchange.response?.commands?.length > 0) this.exchanges.push(exchange);
    return [status, responseBody];
  }
}

if (!process.env.MUSTER_PREVIOUS) throw new Error("MUSTER_PREVIOUS is not set");
const vm = await Vm.create();
const scenario = (await vm.scenarios()).find(({ title }) => title === SCENARIO_TITLE);
const config = `[universes.default]\n${scenario.config}\n`;
const backend = await new RecordingBackend(config, process.env.MUSTER_PREVIOUS).start();
await vm.run({ ...scenario, signals: "immediate", universe: "default", backend });
const lines = [{ config }, ...backend.exchanges.filter(({ response }) => response)];
writeFileSync(
  new URL("previous_release.jsonl", import.meta.url),
  lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
);
await backend.stop();
