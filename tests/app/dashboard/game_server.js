import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";

const tokenKey = "__ChloeKernelTeleportAttempt";

const makePlayer = (user) => ({ user, visit: 1 });

/** A minimal connector with which a test scripts the events of one game server. */
export class GameServer {
  #backend;
  #key;
  #link;
  #ackedEventCount = 0;
  #commands;

  constructor(backend, universe) {
    this.#backend = backend;
    this.#key = backend.key(universe);
  }

  async #post(path, fields) {
    const body = JSON.stringify({ clock_ms: performance.now(), ...this.#link, ...fields });
    const [status, response] = await this.#backend.post(`/v1/${path}`, `Bearer ${this.#key}`, body);
    assert.equal(status, 200, response);
    return JSON.parse(response);
  }

  async open(server, snapshot) {
    const { session } = await this.#post("link", {
      protocol: 1,
      link: randomUUID(),
      server: { place: "100", ...server },
      snapshot,
    });
    this.#link = { server: server.id, session };
    const emitter = new EventEmitter();
    this.#commands = on(emitter, "command");
    this.#runPollLoop(emitter);
    return this;
  }

  async report(...events) {
    this.#ackedEventCount = (
      await this.#post("events", { first: this.#ackedEventCount + 1, events })
    ).ack;
  }

  /** Returns the next command of this `type`, and discards the commands before it. */
  async waitForCommand(type) {
    for (;;) {
      const {
        value: [command],
      } = await this.#commands.next();
      if (command.type === type) return command;
    }
  }

  /** Polls until a request fails, which happens when the backend stops. */
  async #runPollLoop(emitter) {
    for (let ack = 0; ;) {
      const response = await this.#post("poll", { ack, wait_ms: 20000 }).catch(() => undefined);
      if (!response) return;
      for (const command of response.commands) emitter.emit("command", command);
      ack += response.commands.length;
    }
  }

  join(user) {
    return this.report({ type: "player_joined", ...makePlayer(user) });
  }

  search(user, queue, attributes) {
    const players = [makePlayer(user)];
    return this.report({ type: "search_request", ticket: user, queue, players, attributes });
  }

  async joinAndSearch(user, queue, attributes) {
    await this.join(user);
    await this.search(user, queue, attributes);
  }

  /** Waits for the next teleport call, reports that it succeeded, and returns it. */
  async completeTeleport() {
    const call = await this.waitForCommand("teleport_call");
    const departures = call.players.map((player) => ({ type: "player_left", ...player }));
    await this.report({ type: "call_returned", token: call.options.data[tokenKey] }, ...departures);
    return call;
  }

  /** Waits for the next teleport call, and reports that it failed with `result` and `message`. */
  async failTeleport(result, message) {
    const { players, place, options } = await this.waitForCommand("teleport_call");
    const failure = { type: "teleport_init_failed", place, result, message, options };
    await this.report(
      { type: "call_returned", token: options.data[tokenKey] },
      ...players.map((player) => ({ ...failure, ...player })),
    );
  }
}

/** Returns a link snapshot in which the teleport of `user` is 30 s past its deadline. */
export function makeStuckPlayerSnapshot(user) {
  const send = { tracker: "portal", send: "s1", place: "300", players: [makePlayer(user)] };
  return {
    players: [{ ...makePlayer(user), age_ms: 90000 }],
    teleports: [{ ...send, number: 1, expires_ms: -30000, options: { data: { [tokenKey]: "t" } } }],
    events: [
      { type: "send_request", ...send, expires_ms: -30000, sent: send.players },
      { type: "call_returned", token: "t" },
    ],
  };
}
