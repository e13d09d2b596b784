import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { Validator } from "@seriousme/openapi-schema-validator";

import { read } from "../roblox/harness/files.js";
import { Vm } from "../roblox/harness/vm.js";
import { RecordingBackend } from "./client.js";
import { assertMatchesSpec, findOperation, operations, spec } from "./contract.js";
import { config, scenarios } from "./scenarios.js";

const { schemas, responses } = spec.components;
const getUnionTypes = (union) => schemas[union].oneOf.map(({ $ref }) => $ref.split("/").at(-1));
const findCaptures = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);
const assertSameSet = (actual, expected) => assert.deepEqual(new Set(actual), new Set(expected));

/** Returns every object and array in `value`, recursively, including `value` itself. */
function collectObjects(value) {
  if (typeof value !== "object" || value === null) return [];
  return [value, ...Object.values(value).flatMap(collectObjects)];
}

async function recordExchanges(config, runScenarios) {
  const backend = await new RecordingBackend(config).start();
  await runScenarios(backend).finally(() => backend.stop());
  return backend.exchanges;
}

describe("the OpenAPI spec", () => {
  it("is valid OpenAPI 3.1", async () => {
    const validator = new Validator();
    assert.deepEqual(await validator.validate(structuredClone(spec)), { valid: true });
    assert.equal(validator.version, "3.1");
  });

  it("sets additionalProperties to false on every object", () => {
    const objects = collectObjects(schemas).filter((node) => node.type && node.properties);
    assert.ok(objects.length > 50);
    assert.deepEqual(
      objects.filter((schema) => schema.additionalProperties !== false),
      [],
    );
  });
});

// Producing every rare enum value through real traffic would be slow, so these tests parse the C++
// source of the codecs.
describe("the C++ wire codecs", () => {
  const readWireSources = (...files) => files.map((file) => read(`messages/wire/${file}`)).join("");
  const source = readWireSources(
    "values.hpp",
    "common_codecs.hpp",
    "events.hpp",
    "commands.hpp",
    "link.cpp",
  );
  const enumValues = new Map(
    Array.from(source.matchAll(/make_enum_codec<(\w+)>\(([^)]*)\)/g), ([, name, list]) => [
      name,
      findCaptures(list, /"(.+?)"/g),
    ]),
  );

  // The enums whose schema name differs from their C++ name.
  const schemaNames = { call_rejection_reason: "call_refusal", wait_reason_kind: "hold_up_kind" };

  it("define the same enums as the spec", () => {
    const { request_kind: paths, link_error: errors, ...enums } = Object.fromEntries(enumValues);
    for (const [name, values] of Object.entries(enums)) {
      assert.deepEqual(schemas[schemaNames[name] ?? name]?.enum, values, name);
    }
    assertSameSet(
      Object.keys(spec.paths).filter((path) => path.startsWith("/v1/")),
      paths,
    );

    const codes = collectObjects(responses).flatMap((node) => node.enum ?? []);
    for (const code of [
      ...errors,
      ...findCaptures(readWireSources("error.cpp"), /return "(\w+)"/g),
    ]) {
      assert.ok(codes.includes(code), code);
    }
    const steps = read("messages/timeline.hpp").match(/to_array<[^(]*\(([^)]*)\)/)[1];
    assert.deepEqual(schemas.trip_step.enum, findCaptures(steps, /"(\w+)"/g));
  });

  it("define the same events and commands as the spec", () => {
    assertSameSet(
      getUnionTypes("event"),
      findCaptures(readWireSources("events.hpp"), /make_alternative<\w+>\(\s*"(\w+)"/g),
    );
    assertSameSet(
      getUnionTypes("command"),
      findCaptures(readWireSources("commands.hpp"), /make_alternative<\w+>\(\s*"(\w+)"/g),
    );
  });

  it("define no field that is missing from the spec", () => {
    const specFields = collectObjects(schemas).flatMap((node) =>
      Object.keys(node.properties ?? {}),
    );
    const fields = findCaptures(
      source + readWireSources("overrides.cpp"),
      /(?:required|optional|defaulted)\(\s*"(\w+)"/g,
    );
    assert.ok(fields.length > 100);
    assert.deepEqual(
      fields.filter((name) => !specFields.includes(name)),
      [],
    );
  });
});

describe("the real server", () => {
  let exchanges;

  it("conforms to the spec in every scenario", async (test) => {
    exchanges = await recordExchanges(config, async (backend) => {
      const context = {
        backend,
        gameClient: backend.makeClient("default"),
        operatorClient: backend.makeClient("operator"),
      };
      for (const [title, runScenario] of Object.entries(scenarios))
        await test.test(title, () => runScenario(context));
    });
    exchanges.forEach(assertMatchesSpec);
  });

  it("covers every operation, event and command in those scenarios", () => {
    const successfulExchanges = exchanges.filter(({ status }) => status === 200);
    const collectTypes = (lists) => lists.flatMap((list) => list ?? []).map(({ type }) => type);
    assertSameSet(successfulExchanges.map(findOperation), operations);
    assertSameSet(
      collectTypes(successfulExchanges.map(({ body }) => body?.events)),
      getUnionTypes("event"),
    );
    assertSameSet(
      collectTypes(successfulExchanges.map(({ responseBody }) => responseBody.commands)),
      getUnionTypes("command"),
    );
  });

  it("fails validation with an extra, missing or mistyped field, or a wrong status", () => {
    const findTeleportCall = ({ responseBody }) =>
      responseBody.commands?.find(({ type }) => type === "teleport_call");
    const validExchange = exchanges.find(findTeleportCall);
    for (const mutate of [
      (exchange) => Object.assign(findTeleportCall(exchange).players[0], { name: "Ada" }),
      (exchange) => delete findTeleportCall(exchange).place,
      ({ body }) => Object.assign(body, { ack: "1" }),
      (exchange) => Object.assign(exchange, { status: 201 }),
    ]) {
      const mutatedExchange = structuredClone(validExchange);
      mutate(mutatedExchange);
      assert.throws(() => assertMatchesSpec(mutatedExchange), assert.AssertionError);
    }
  });

  it("conforms to the spec in a ranked match with the Luau connector", async () => {
    const vm = await Vm.create();
    const { title } = (await vm.scenarios()).find((scenario) =>
      scenario.title.startsWith("a ranked match"),
    );
    const run = { title, signals: "deferred", universe: "default" };
    const traffic = await recordExchanges(read("app/roblox/muster.toml"), (backend) =>
      vm.run({ ...run, backend }),
    );
    assert.ok(traffic.length > 10);
    traffic.forEach(assertMatchesSpec);
  });
});
