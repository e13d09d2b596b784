import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

import { Backend } from "../roblox/harness/backend.js";

/** A backend process that records every request and response in `exchanges`. */
export class RecordingBackend extends Backend {
  exchanges = [];

  async sendRequest(method, path, authorization, body) {
    const request = { method, headers: { authorization }, body: JSON.stringify(body) };
    const response = await fetch(this.url + path, request);
    const headers = Object.fromEntries(response.headers);
    const isJson = headers["content-type"].startsWith("application/json");
    const responseBody = await (isJson ? response.json() : response.text());
    this.exchanges.push({ method, path, body, status: response.status, headers, responseBody });
    return this.exchanges.at(-1);
  }

  /** Overrides `Backend.post`, which the Luau harness calls, to record those requests too. */
  async post(path, authorization, text) {
    try {
      const { status, responseBody } = await this.sendRequest(
        "POST",
        path,
        authorization,
        JSON.parse(text),
      );
      return [status, JSON.stringify(responseBody)];
    } catch {
      return [0, "NetFail"];
    }
  }

  /**
   * Returns a function that sends one request with the key `keyName`, asserts `expectedStatus`, and
   * resolves to the response body.
   */
  makeClient(keyName) {
    const authorization = `Bearer ${this.key(keyName)}`;
    return async (method, path, body, expectedStatus = 200) => {
      const { status, responseBody } = await this.sendRequest(method, path, authorization, body);
      assert.equal(status, expectedStatus, `${method} ${path}: ${JSON.stringify(responseBody)}`);
      return responseBody;
    };
  }
}

export const makeClockField = () => ({ clock_ms: performance.now() });

export const makeLinkRequest = (server) => ({
  protocol: 1,
  link: randomUUID(),
  ...makeClockField(),
  server,
});

/**
 * Calls `predicate` until it returns a truthy value, and resolves to that value. Fails after 60 s.
 */
export async function waitUntil(predicate, description) {
  const deadline = performance.now() + 60_000;
  for (;;) {
    const result = await predicate();
    if (result) return result;
    assert.ok(performance.now() < deadline, `timed out waiting for ${description}`);
    await setTimeout(5);
  }
}

/** A game server's link, on which the test sends each request explicitly. */
export class Link {
  #request;
  #sessionFields;
  #ackedEventCount = 0;
  #ackedCommandCount = 0;
  #unreadCommands = [];

  static async open(request, server, snapshot, features) {
    const opening = { ...makeLinkRequest(server), snapshot, features };
    const { session } = await request("POST", "/v1/link", opening);
    const link = new Link();
    link.#request = request;
    link.#sessionFields = { server: server.id, session };
    return link;
  }

  post(path, fields, status) {
    return this.#request(
      "POST",
      path,
      { ...this.#sessionFields, ...makeClockField(), ...fields },
      status,
    );
  }

  async report(...events) {
    this.#ackedEventCount = (
      await this.post("/v1/events", { first: this.#ackedEventCount + 1, events })
    ).ack;
  }

  /**
   * Waits for an unread command with this `type` and `fields`, and consumes it. If `queryEvent` is
   * given, it is reported before each poll.
   */
  waitForCommand(type, fields = {}, queryEvent = undefined) {
    const expectedFields = Object.entries({ type, ...fields });
    const isMatch = (command) => expectedFields.every(([name, value]) => command[name] === value);
    return waitUntil(async () => {
      if (!this.#unreadCommands.some(isMatch)) await this.#poll(queryEvent);
      const index = this.#unreadCommands.findIndex(isMatch);
      return index >= 0 && this.#unreadCommands.splice(index, 1)[0];
    }, type);
  }

  async #poll(queryEvent) {
    if (queryEvent) await this.report(queryEvent);
    const { commands } = await this.post("/v1/poll", {
      ack: this.#ackedCommandCount,
      wait_ms: 200,
    });
    this.#ackedCommandCount += commands.length;
    this.#unreadCommands.push(...commands);
  }
}
