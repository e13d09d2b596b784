// Runs trace steps in trace_driver.cpp. The simulated game speaks in protocol messages, so this
// module translates to and from the terms of the Luau API that TraceDriver.luau uses.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

import { isGameTracker } from "./normalizer.js";

const toPascalCase = (code) => `_${code}`.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** The game's record of its own requests during one trace. */
class Game {
  #searchesByPlayer = new Map(); // The latest ticket and its state, by user id.
  #visitsByUser = new Map();
  #readyChecksByTicket = new Map();
  #sendsById = new Map();
  #newSearch; // The search that the game started in this step.

  /** Adds the ids that the Luau connector would supply. */
  encodeEvent(event) {
    const ticket = this.#searchesByPlayer.get(event.user)?.ticket ?? "none";
    switch (event.type) {
      case "player_joined":
        this.#visitsByUser.set(event.user, event.visit);
        return event;
      case "player_left":
        this.#removePlayer(event);
        return event;
      case "search_request":
        this.#newSearch = { ...event, ticket: randomUUID() };
        return this.#newSearch;
      case "handoff_request":
        return this.#recordTicket({ ...event, ticket: randomUUID() }, "Matched");
      case "cancel_search":
        return { type: event.type, ticket };
      case "ready_answer":
        return { ...event, ticket, check: this.#readyChecksByTicket.get(ticket) ?? 1 };
      case "send_request": {
        const send = randomUUID();
        this.#sendsById.set(send, event);
        return { ...event, send };
      }
      case "server_reserved":
        return { ...event, reserved_id: randomUUID(), access_code: randomUUID() };
      default:
        return event;
    }
  }

  encodeCommand(command) {
    const send = this.#sendsById.get(command.send);
    return send ? { ...command, tracker: send.tracker } : command;
  }

  decodeOutputs(messages) {
    const search = this.#newSearch;
    this.#newSearch = undefined;
    const rejection = search && messages.find((message) => message.ticket === search.ticket);
    if (search && !rejection) this.#recordTicket(search, "Searching");
    const outputs = messages.flatMap((message) =>
      message === rejection
        ? { type: "search_rejected", reason: toPascalCase(message.reason), user: message.user }
        : (this.#decodeOutput(message) ?? this.#updateSearches(message) ?? []),
    );
    for (const [user, { state }] of this.#searchesByPlayer) {
      outputs.push({ type: "search_state", user, state });
    }
    return outputs;
  }

  #decodeOutput({ type, user, place, tracker, reason, message, ...fields }) {
    const send = this.#sendsById.get(fields.send)?.send;
    switch (type) {
      case "teleport_call": {
        const users = fields.players.map((player) => player.user);
        return { type: "teleport", place, users, options: fields.options };
      }
      case "reserve_call":
        return { type: "reserve", place };
      case "kick_player":
        this.#removePlayer({ user });
        return { type: "kick", user, message };
      case "player_prepared": {
        const purpose = isGameTracker(tracker) ? "tracker" : tracker.replace("muster.", "");
        return { type: "prepare", user, purpose: toPascalCase(purpose) };
      }
      case "teleport_stuck":
        return { type: "stuck", user };
      case "teleport_failed":
        return send && { type: "send_failed", send, user, reason, result: fields.result, message };
      case "send_answered":
        return { type, send, answer: fields.answer };
      case "player_returned":
        return { type: "returned", user, reason: toPascalCase(reason) };
      case "running_match":
        return { type: "match_found", user, match: fields.match };
      case "match_hosted":
        return { type: "roster", teams: fields.teams.map((team) => team.map(Number)) };
      case "player_admitted":
        return { type: "admitted", user, team: fields.team + 1 };
      case "match_started":
        return { type: "started" };
      case "match_ended":
        return { type: "ended", reason: toPascalCase(reason) };
      default:
        return undefined;
    }
  }

  #updateSearches(message) {
    const { type, ticket } = message;
    if (type === "search_request") this.#recordTicket(message, "Searching");
    if (type === "ready_check") this.#readyChecksByTicket.set(ticket, message.check);
    if (type === "search_ended") {
      const users = [...this.#searchesByPlayer.keys()];
      const players = users.map((user) => ({ user, visit: this.#visitsByUser.get(user) }));
      this.#setState(ticket, players, toPascalCase(message.outcome));
    }
    // A requeue follows as a new search, unless the game has canceled this one.
    if (type === "search_again") this.#setState(ticket, message.players, "Canceled");
    if (type === "handoff_failed") this.#setState(ticket, [message], "Failed");
  }

  #recordTicket(request, state) {
    for (const { user } of request.players) {
      this.#searchesByPlayer.set(user, { ticket: request.ticket, state });
    }
    return request;
  }

  #setState(ticket, players, state) {
    for (const { user, visit } of players) {
      const search = this.#searchesByPlayer.get(user);
      if (search?.ticket === ticket && this.#visitsByUser.get(user) === visit) search.state = state;
    }
  }

  #removePlayer({ user }) {
    this.#searchesByPlayer.delete(user);
  }
}

export class SimulatedConnector {
  #process;
  #outputLines;
  #game;

  constructor() {
    if (!process.env.TRACE_DRIVER) {
      throw new Error("set TRACE_DRIVER to the path of the trace_driver executable");
    }
    this.#process = spawn(process.env.TRACE_DRIVER, { stdio: ["pipe", "pipe", "inherit"] });
    this.#outputLines = createInterface(this.#process.stdout)[Symbol.asyncIterator]();
  }

  async runStep(step) {
    if (step.opening) this.#game = new Game();
    const events = step.events.map((event) => this.#game.encodeEvent(event));
    const commands = step.commands.map((command) => this.#game.encodeCommand(command));
    this.#process.stdin.write(`${JSON.stringify({ ...step, events, commands })}\n`);
    const { value: line, done } = await this.#outputLines.next();
    if (done) throw new Error(`trace_driver exited at seed ${step.seed}, rule ${step.rule}`);
    const result = JSON.parse(line);
    return { ...result, outputs: this.#game.decodeOutputs(result.outputs) };
  }

  stop() {
    this.#process.stdin.end();
  }
}
