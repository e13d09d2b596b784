import assert from "node:assert/strict";

import Ajv from "ajv/dist/2020.js";
import { parse } from "yaml";

import { read } from "../roblox/harness/files.js";

export const spec = parse(read("docs/openapi.yaml"));

const makeJsonPointer = (...keys) => keys.map((key) => `/${key.replaceAll("/", "~1")}`).join("");

export const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    method: method.toUpperCase(),
    pattern: new RegExp(`^${path.replace(/{(\w+)}/g, "(?<$1>[^/]+)")}$`),
    pointer: `#${makeJsonPointer("paths", path, method)}`,
  })),
);

// Register the whole document as one Ajv schema, and declare its top-level keys as no-op keywords.
const ajv = new Ajv({ discriminator: true, strictTypes: false });
ajv.addVocabulary(Object.keys(spec)).addSchema(spec, "openapi");

function assertMatchesSchema(pointer, value) {
  const validate = ajv.getSchema(`openapi${pointer}`);
  assert.ok(validate, `the spec has no schema at ${pointer}`);
  if (!validate(value))
    assert.fail(`${pointer}: ${JSON.stringify({ errors: validate.errors, value })}`);
}

function assertRequestMatches(operation, { path, body }) {
  for (const [name, value] of Object.entries(path.match(operation.pattern).groups ?? {})) {
    assertMatchesSchema(
      `#${makeJsonPointer("components", "parameters", name, "schema")}`,
      decodeURIComponent(value),
    );
  }
  if (body === undefined)
    return assert.ok(!operation.requestBody, `${path} requires a request body`);
  assertMatchesSchema(
    operation.pointer + makeJsonPointer("requestBody", "content", "application/json", "schema"),
    body,
  );
}

function assertResponseMatches(operation, { path, status, headers, responseBody }) {
  const { $ref, ...inlineResponse } =
    operation.responses[status] ??
    assert.fail(`${path} returned the undocumented status ${status}`);
  const pointer = $ref ?? operation.pointer + makeJsonPointer("responses", String(status));
  const response = $ref ? spec.components.responses[$ref.split("/").at(-1)] : inlineResponse;
  for (const name of Object.keys(response.headers ?? {})) {
    assertMatchesSchema(
      pointer + makeJsonPointer("headers", name, "schema"),
      headers[name.toLowerCase()],
    );
  }
  assertMatchesSchema(
    pointer + makeJsonPointer("content", headers["content-type"].split(";")[0], "schema"),
    responseBody,
  );
}

export function findOperation({ method, path }) {
  const operation = operations.find(
    (candidate) => candidate.method === method && candidate.pattern.test(path),
  );
  return operation ?? assert.fail(`${method} ${path} is not in the spec`);
}

/**
 * Asserts that the response matches the spec, and that the request matches it if and only if the
 * status is not 400.
 */
export function assertMatchesSpec(exchange) {
  const operation = findOperation(exchange);
  assertResponseMatches(operation, exchange);
  if (exchange.status !== 400) return assertRequestMatches(operation, exchange);
  const message = `the server rejected a request that the spec allows: ${JSON.stringify(exchange)}`;
  assert.throws(() => assertRequestMatches(operation, exchange), assert.AssertionError, message);
}
