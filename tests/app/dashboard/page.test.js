import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Backend } from "../roblox/harness/backend.js";
import { launchBrowser } from "./browser.js";
import { GameServer, makeStuckPlayerSnapshot } from "./game_server.js";

// Each test uses its own universe. The dashboard selects the alphabetically first by default.
const universes = "blank drain focus injection pause stale statistics stuck timeline".split(" ");
const makeQueueConfig = (universe) => `
  [universes.${universe}.queues.duel]
  place_id = 200
  teams = 2
  team_size = 1
  attributes.mode = "equal"`;
// Long timeouts, so that no link, search or teleport expires on a slow machine.
const config = `
  link.lease = "10m"
  limits.lag = "1h"
  teleports.deadline = "10m"
  handoff.arrival_deadline = "1h"
  ${universes.map(makeQueueConfig).join("\n")}`;

const defaultTimeoutMs = 60000;

describe("the dashboard", { concurrency: 3 }, () => {
  const backend = new Backend(config);
  let browser;
  let context;

  before(async () => {
    [browser] = await Promise.all([launchBrowser(), backend.start()]);
    context = await browser.newContext();
    context.setDefaultTimeout(defaultTimeoutMs);
    // Run timers ten times faster, to shorten the page's poll interval.
    await context.addInitScript(() => {
      const realSetTimeout = setTimeout;
      globalThis.setTimeout = (callback, ms) => realSetTimeout(callback, ms / 10);
    });
  });

  after(() => Promise.all([browser?.close(), backend.stop()]));

  /** Defines a test that runs in a new tab, and fails on a page error or a CSP violation. */
  function testInNewTab(title, callback) {
    test(title, async () => {
      const page = await context.newPage();
      const pageErrors = [];
      page.on("pageerror", (error) => pageErrors.push(error.stack));
      page.on("console", (message) => {
        if (message.text().includes("Content Security Policy")) pageErrors.push(message.text());
      });
      try {
        await callback(page);
      } catch (error) {
        console.error(pageErrors, await page.locator("body").innerText());
        throw error;
      } finally {
        await page.close();
      }
      assert.deepEqual(pageErrors, []);
    });
  }

  const openDashboard = (page, route) =>
    page.goto(
      `${backend.url}/dashboard#${new URLSearchParams({ ...route, key: backend.key("operator") })}`,
    );
  const connectServer = (universe, server, snapshot) =>
    new GameServer(backend, universe).open(server, snapshot);

  const clickByRole = (page, role, name) =>
    page.getByRole(role, { name, exact: true }).first().click();
  const waitForText = (scope, text) => scope.getByText(text).first().waitFor();
  const getCard = (page, name) => page.getByRole("region", { name });
  const waitForTileValue = (page, name, expectedValue) =>
    waitForText(page.getByRole("group", { name, exact: true }), new RegExp(`^${expectedValue}$`));

  async function searchFor(page, text) {
    await page.getByRole("searchbox").fill(text);
    await page.keyboard.press("Enter");
  }

  testInNewTab(
    "accepts only an operator key, and stores it only in sessionStorage",
    async (page) => {
      const key = backend.key("operator");
      const requestUrls = [];
      page.on("request", (request) => requestUrls.push(request.url()));
      const logIn = async (text) => {
        await page.getByLabel("Operator key").fill(text);
        await clickByRole(page, "button", "Log in");
      };
      await page.goto(`${backend.url}/`);
      for (const invalidKey of [backend.key("blank"), "ключ"]) {
        await logIn(invalidKey);
        await waitForText(page, "That is not an operator key");
      }
      await logIn(` ${key} `);
      await waitForText(page, "No game server is connected.");
      await page.reload();
      await waitForText(page, "No game server is connected.");

      assert.deepEqual(await page.evaluate(() => [localStorage.length, document.cookie]), [0, ""]);
      const unexpectedUrls = requestUrls.filter(
        (url) => url.includes(key) || !url.startsWith(backend.url),
      );
      assert.deepEqual(unexpectedUrls, []);

      await clickByRole(page, "button", "Log out");
      await page.getByLabel("Operator key").waitFor();
      assert.equal(await page.evaluate(() => sessionStorage.length), 0);
    },
  );

  testInNewTab("updates its statistics as players go from search to match", async (page) => {
    await openDashboard(page, { universe: "statistics" });
    await waitForTileValue(page, "Players", 0);
    assert.equal(page.url(), `${backend.url}/dashboard#universe=statistics`);

    const lobby = await connectServer("statistics", { id: "lobby" });
    await lobby.joinAndSearch("1", "duel");
    await waitForTileValue(page, "Searching", 1);

    await lobby.joinAndSearch("2", "duel");
    const { place, players, options } = await lobby.completeTeleport();
    if (players.length < 2) await lobby.completeTeleport();
    const private_server = options.reserved_server_id;
    const matchServer = await connectServer("statistics", {
      id: "a",
      place,
      private_server,
      hosts_matches: true,
    });
    await matchServer.join("1");
    await matchServer.join("2");
    await waitForTileValue(page, "Matches", 1);
    await waitForTileValue(page, "Teleports that work", "100%");
    await waitForText(getCard(page, "From search to start"), /^Started2100%$/);
    await waitForText(page, "All is well");
    await page.waitForFunction(() =>
      Object.values(Chart.instances).some((chart) => chart.getDatasetMeta(0).data.length > 1),
    );

    await page.getByLabel("Universe").selectOption("blank");
    await waitForTileValue(page, "Matches", 0);
  });

  testInNewTab("finds a failed teleport by UserId, and links player and match", async (page) => {
    const failingLobby = await connectServer("timeline", { id: "one" });
    const healthyLobby = await connectServer("timeline", { id: "two" });
    await failingLobby.joinAndSearch("156", "duel");
    await healthyLobby.joinAndSearch("157", "duel");
    const { match } = await healthyLobby.waitForCommand("search_ended");
    await healthyLobby.completeTeleport();
    await failingLobby.failTeleport("Failure", "Raise failed");
    await failingLobby.failTeleport("Unauthorized", "Place is restricted");
    await failingLobby.waitForCommand("search_again");

    await openDashboard(page, { universe: "timeline" });
    await searchFor(page, " 156 ");
    await waitForText(
      getCard(page, "Summary"),
      /What went wrong.*may not join that place \(Unauthorized\)/,
    );
    await waitForText(getCard(page, "Summary"), "Check the place's access settings");
    const timelineText = await getCard(page, "Timeline").innerText();
    assert.match(
      timelineText,
      /Searched in duel.*Teleport called, to the match.*Raise failed.*Retry.*restricted.*gave up/s,
    );

    await clickByRole(page, "link", match);
    await page.getByRole("heading", { name: `Match ${match}` }).waitFor();
    await clickByRole(page, "link", "157");
    await waitForText(getCard(page, "Summary"), /Latest.*Left the server by teleport/);

    await searchFor(page, "999");
    await waitForText(page, "Nothing is known of this player");
    await clickByRole(page, "link", "Teleports");
    await waitForText(getCard(page, "How calls ended"), /Unauthorized133\.3%$/);
    await waitForText(getCard(page, "Latest players in trouble"), /^156$/);
  });

  testInNewTab(
    "lists stuck players, and freezes the failure list while it has focus",
    async (page) => {
      await connectServer("stuck", { id: "lobby" }, makeStuckPlayerSnapshot("42"));
      await openDashboard(page, { universe: "stuck" });
      await clickByRole(page, "link", "1 player is stuck in a teleport.");
      // The overview has a failure list too, so wait until the teleports page has replaced it.
      await waitForText(getCard(page, "Stuck players"), /^42$/);
      const failuresCard = getCard(page, "Latest players in trouble");
      await failuresCard.getByRole("link", { name: "42" }).focus();
      await connectServer("stuck", { id: "another" }, makeStuckPlayerSnapshot("43"));
      await waitForText(getCard(page, "Stuck players"), /^43$/);
      assert.deepEqual(await failuresCard.getByRole("link").allInnerTexts(), ["42"]);

      await clickByRole(getCard(page, "Stuck players"), "link", "42");
      await waitForText(getCard(page, "Summary"), "Ask the player to rejoin.");
    },
  );

  testInNewTab("pauses a queue, which holds its tickets until it is resumed", async (page) => {
    await openDashboard(page, { universe: "pause", page: "queues" });
    await clickByRole(page, "button", "Pause the queue duel");
    const row = page.getByRole("row", { name: "duel Paused" });
    await row.waitFor();

    const lobby = await connectServer("pause", { id: "lobby" });
    await lobby.joinAndSearch("1", "duel");
    await lobby.joinAndSearch("2", "duel");
    await waitForText(row.locator("[data-title=Tickets]"), /^2$/);
    await waitForText(row, "The pause, 100%");
    await lobby.report({ type: "ask_status", ticket: "2" });
    assert.equal((await lobby.waitForCommand("search_status")).held_by, "paused");

    await searchFor(page, "2");
    await clickByRole(page, "link", "What holds that queue back: the pause.");
    await clickByRole(page, "button", "Resume the queue duel");
    assert.equal((await lobby.waitForCommand("search_ended")).outcome, "matched");
    await waitForText(page.locator("[data-title='Matches made']"), /^1$/);
  });

  testInNewTab("drains a version after confirmation, and undoes the drain", async (page) => {
    const oldServer = await connectServer("drain", { id: "old", version: "41" });
    await connectServer("drain", { id: "new", version: "42" });
    await oldServer.join("1");
    const overrideRequests = [];
    page.on(
      "request",
      (request) => request.postData() && overrideRequests.push(request.postDataJSON()),
    );
    await openDashboard(page, { universe: "drain", page: "servers" });

    await clickByRole(page, "button", "Drain all servers of place 100 on version 42");
    await clickByRole(page, "button", "Cancel");
    await page.getByLabel("Version", { exact: true }).fill("41");
    await clickByRole(page, "button", "Drain…");
    await waitForText(page.getByRole("dialog"), "Drain all servers on version 41 in drain?");
    await clickByRole(page.getByRole("dialog"), "button", "Drain");
    await page.getByRole("row", { name: /^old .* Draining$/ }).waitFor();
    assert.deepEqual(overrideRequests, [{ version: "41", place: null, server: null }]);
    await oldServer.search("1", "duel");
    assert.equal((await oldServer.waitForCommand("search_ended")).reason, "draining");

    await clickByRole(page, "button", "Undo");
    await waitForText(page, "No drain is in force.");
    await page.getByRole("button", { name: "Drain the server old" }).waitFor();
    await oldServer.joinAndSearch("2", "duel");
    await clickByRole(page, "link", "Overview");
    await waitForTileValue(page, "Searching", 1);
  });

  testInNewTab("renders game-supplied strings as text, not HTML", async (page) => {
    const makeInjectionString = (name) =>
      `"'><img src=x onerror=alert(1)><i>${name}</i>&amp;/../?#%`;
    const [id, version, match, message] = ["server", "version", "match", "message"].map(
      makeInjectionString,
    );
    const lobby = await connectServer("injection", { id, version });
    await lobby.join("7");
    const players = [{ user: "7", visit: 1 }];
    const handoff = { ticket: "t", match, place: "200", teams: [["7"]], players };
    await lobby.report({ type: "handoff_request", ...handoff });
    await lobby.failTeleport("Unauthorized", message);

    const expectRenderedAsText = async (scope, text) => {
      await scope.getByText(text, { exact: true }).first().waitFor();
      assert.equal(await page.locator("#app :is(i, img[onerror])").count(), 0);
    };
    await openDashboard(page, { universe: "injection" });
    await expectRenderedAsText(getCard(page, "Latest players in trouble"), message);
    await searchFor(page, "7");
    await expectRenderedAsText(getCard(page, "Timeline"), message);
    await clickByRole(page, "link", match);
    await expectRenderedAsText(page.getByRole("heading"), match);
    await expectRenderedAsText(getCard(page, "Timeline"), "7");

    await clickByRole(page, "link", "Servers");
    await expectRenderedAsText(getCard(page, "By place and version"), version);
    await clickByRole(page, "button", `Drain the server ${id}`);
    await expectRenderedAsText(page.getByRole("dialog"), id);
    await clickByRole(page.getByRole("dialog"), "button", "Drain");
    await expectRenderedAsText(page.getByRole("status"), id);
    await expectRenderedAsText(getCard(page, "Drains"), id);
  });

  testInNewTab("preserves focus and selection when rows are reordered", async (page) => {
    const lobbies = {
      a: await connectServer("focus", { id: "a" }),
      b: await connectServer("focus", { id: "b" }),
    };
    await openDashboard(page, { universe: "focus", page: "servers" });
    const rows = getCard(page, "Each server").locator("tbody");
    const waitForFirstRow = (name) => waitForText(rows.locator("tr:first-child th"), name);
    await lobbies.a.join("1");
    await waitForFirstRow("a");

    await rows.getByRole("button", { name: "Drain the server b" }).focus();
    await lobbies.b.join("2");
    await lobbies.b.join("3");
    await waitForFirstRow("b");
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Drain the server b");

    await rows.getByText("a", { exact: true }).selectText();
    await lobbies.a.join("4");
    await lobbies.a.join("5");
    await waitForFirstRow("a");
    assert.equal(await page.evaluate(() => getSelection().toString()), "a");
  });

  testInNewTab("reports stale data, and does not poll while the tab is hidden", async (page) => {
    await connectServer("stale", { id: "lobby" });
    await openDashboard(page, { universe: "stale" });
    await waitForText(page, "All is well");

    await page.route("**/admin/**", (route) => route.abort());
    await waitForText(
      page.getByRole("alert"),
      /^Muster is not answering\. The figures are from \d/,
    );
    await waitForText(page, "Not known just now");
    await page.unroute("**/admin/**");
    await waitForText(page, "All is well");

    // A headless tab is never hidden, so fake `document.hidden`. The 5000 ms timer is longer than
    // the page's poll interval.
    const requestsWhileHidden = await page.evaluate(async () => {
      const setHidden = (value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      };
      const realFetch = fetch;
      let requestCount = 0;
      globalThis.fetch = (...request) => {
        requestCount += document.hidden;
        return realFetch(...request);
      };
      setHidden(true);
      await new Promise((resolve) => setTimeout(resolve, 5000));
      setHidden(false);
      return requestCount;
    });
    assert.equal(requestsWhileHidden, 0);
    await connectServer("stale", { id: "another" });
    await waitForText(page, "on 2 servers");
  });
});
