// Replays seeded traces through the Luau connector and the simulated one, and compares what they
// report, retain in snapshots, ask of the engine and tell the game. TRACE_DRIVER is the path of the
// executable trace_driver. FIRST_SEED and SEED_COUNT select the traces.

import assert from "node:assert/strict";
import { it } from "node:test";

import { Vm } from "../../app/roblox/harness/vm.js";
import { Normalizer } from "./normalizer.js";
import { SimulatedConnector } from "./simulated_connector.js";
import { RULE_NAMES, TraceGenerator } from "./trace_generator.js";

const DEFAULT_SEED_COUNT = 80;
const firstSeed = Number(process.env.FIRST_SEED ?? 1);
const seedCount = Number(process.env.SEED_COUNT ?? DEFAULT_SEED_COUNT);

function describeDifference(seed, steps, luau, simulated) {
  const formatStep = ({ rule, is_available, duration_ms, events, commands }, index) =>
    `  ${index}: ${rule}, ${duration_ms} ms${is_available ? "" : ", in an outage"} ` +
    JSON.stringify([...events, ...commands]);
  const differences = Object.keys(luau)
    .map((key) => [key, JSON.stringify(luau[key]), JSON.stringify(simulated[key])])
    .filter(([, left, right]) => left !== right)
    .map(([key, left, right]) => `${key}\n  Luau: ${left}\n  C++:  ${right}`);
  if (differences.length === 0) return undefined;
  return [
    `seed ${seed} first differs at step ${steps.length - 1}`,
    ...steps.map(formatStep),
    ...differences,
    `To replay it, set FIRST_SEED=${seed} SEED_COUNT=1.`,
  ].join("\n");
}

/** Returns the steps of the trace for `seed`. Throws at the first step that differs. */
async function compareTrace(seed, luauVm, simulatedConnector) {
  const generator = new TraceGenerator(seed);
  const [luauNormalizer, simulatedNormalizer] = [new Normalizer(), new Normalizer()];
  const steps = [];
  for (let step = generator.createStep(); step; step = generator.createStep()) {
    steps.push(step);
    const [simulatedResult, luauResult] = await Promise.all([
      simulatedConnector.runStep(simulatedNormalizer.restoreIds(step)),
      luauVm.runTraceStep(luauNormalizer.restoreIds(step)),
    ]);
    const luau = luauNormalizer.normalizeResult(luauResult);
    const simulated = simulatedNormalizer.normalizeResult(simulatedResult);
    generator.recordResult(luau);
    // Tracker:send returns only after its calls, whereas the simulated game is told at once.
    if (generator.mayHaveRunningCall()) simulated.sendAnswers = luau.sendAnswers;
    const difference = describeDifference(seed, steps, luau, simulated);
    if (difference) assert.fail(difference);
  }
  return steps;
}

it("both connectors behave alike on every trace", async (test) => {
  const simulatedConnector = new SimulatedConnector();
  test.after(() => simulatedConnector.stop());
  const luauVm = await Vm.create();
  const usedRules = [];
  for (let seed = firstSeed; seed < firstSeed + seedCount; seed++) {
    const steps = await compareTrace(seed, luauVm, simulatedConnector);
    usedRules.push(...steps.map((step) => step.rule));
  }
  test.diagnostic(`${seedCount} traces, ${usedRules.length} steps`);
  assert.notEqual(usedRules.length, 0, "SEED_COUNT must be a positive number");
  if (seedCount >= DEFAULT_SEED_COUNT) {
    const unusedRules = RULE_NAMES.filter((name) => !usedRules.includes(name));
    assert.deepEqual(unusedRules, [], "every rule of the generator must produce a step");
  }
});
