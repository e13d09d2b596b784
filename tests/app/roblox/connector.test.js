// Runs every scenario in scenarios/ under both of Roblox's signal behaviours, each run in its own
// universe. SCENARIO=TEXT selects the scenarios whose title contains TEXT. MUSTER_PREVIOUS is the
// path of the previous release's executable, which the scenarios that use it require.

import { after, describe, it } from "node:test";

import { Backend } from "./harness/backend.js";
import { PREVIOUS_RELEASE, read } from "./harness/files.js";
import { hasPreviousConnector, Vm } from "./harness/vm.js";

const CONCURRENCY = 8;

const idleVms = [await Vm.create()];
const runs = (await idleVms[0].scenarios())
  .filter(({ title }) => title.includes(process.env.SCENARIO ?? ""))
  .flatMap((scenario) => ["immediate", "deferred"].map((signals) => ({ ...scenario, signals })))
  .map((run, index) => ({ ...run, universe: `u${index}` }));
if (runs.length === 0) throw new Error(`no scenario title contains "${process.env.SCENARIO}"`);

const getConfig = (run) => `[universes.${run.universe}]\n${run.config}\n`;
const sharedBackend = await new Backend(runs.map(getConfig).join("")).start();

async function runOnBackend(backend, run) {
  const vm = idleVms.pop() ?? (await Vm.create());
  await vm.run({ ...run, backend });
  idleVms.push(vm);
}

async function runOnDedicatedBackend(config, run, executable) {
  const backend = await new Backend(config, executable).start();
  await runOnBackend(backend, run).finally(() => backend.stop());
}

function runScenario(run) {
  if (run.backend === "dedicated") return runOnDedicatedBackend(getConfig(run), run);
  if (run.backend === "previous") {
    return runOnDedicatedBackend(getConfig(run), run, process.env.MUSTER_PREVIOUS);
  }
  if (run.backend === "starter") {
    return runOnDedicatedBackend(read("app/roblox/muster.toml"), { ...run, universe: "default" });
  }
  return runOnBackend(sharedBackend, run);
}

function getSkipReason(run) {
  if (run.connector === "previous" && !hasPreviousConnector) {
    return `commit ${PREVIOUS_RELEASE} is not available`;
  }
  if (run.backend === "previous" && !process.env.MUSTER_PREVIOUS) {
    return "MUSTER_PREVIOUS is not set";
  }
  return false;
}

describe("the connector", { concurrency: CONCURRENCY }, () => {
  after(() => sharedBackend.stop());
  for (const run of runs) {
    it(`${run.title} (${run.signals})`, { skip: getSkipReason(run) }, (test) =>
      runScenario({ ...run, logDiagnostic: (text) => test.diagnostic(text) }),
    );
  }
});
