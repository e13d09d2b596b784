import {
  renderBadge,
  renderCard,
  renderHeading,
  renderHint,
  renderId,
  renderMatchLink,
  renderTable,
} from "./components.js";
import { createElement } from "./dom.js";
import { formatDuration, formatNumber } from "./format.js";
import { applyOverride, describeTarget, makeOverride, renderOverrideButton } from "./overrides.js";

/** @import { Drain, Overview, Server } from "./responses.js" */
/** @import { PollData } from "./poller.js" */

/** @param {Drain} drain */
const getDrainTarget = ({ version, place, server }) => ({ version, place, server });

/**
 * Renders a button even while draining, so that it keeps the focus after a click.
 * @param {boolean} isDraining
 * @param {Drain} drain
 */
const renderDrainButton = (isDraining, drain) =>
  isDraining
    ? createElement("button", { "aria-disabled": "true" }, "Draining")
    : renderOverrideButton("Drain", makeOverride("drain", drain));

/** The server lists are truncated, so this form accepts any drain selector. */
function renderDrainForm() {
  /** @param {string} label @param {string} name @param {string} [pattern] */
  const renderField = (label, name, pattern) =>
    createElement(
      "label",
      {},
      label,
      createElement("input", { name, pattern, placeholder: "any" }),
    );
  return createElement(
    "form",
    { class: "form-row", autocomplete: "off" },
    renderField("Version", "version"),
    renderField("Place id", "place", "\\s*\\d+\\s*"),
    renderField("Server id", "server"),
    createElement("button", {}, "Drain…"),
  );
}

/** @param {HTMLFormElement} form */
export function submitDrainForm(form) {
  const fields = [...form.querySelectorAll("input")];
  const [version, place, server] = fields.map(({ value }) => value.trim() || null);
  if (version || place || server) {
    applyOverride(makeOverride("drain", { version, place, server }));
  } else {
    fields[0].setCustomValidity("Give a version, a place or a server.");
    fields[0].reportValidity();
    form.oninput = () => fields[0].setCustomValidity("");
  }
}

/** @param {Overview["drains"][number]} drain */
function renderDrainStatus({ servers, players, matches }) {
  if (servers === 0) return renderBadge("muted", "No such server");
  return players + matches === 0 && renderBadge("success", "Empty");
}

/** @param {Overview["drains"]} drains */
const renderDrainsCard = (drains) =>
  renderCard(
    "Drains",
    renderHint("A draining server takes no new searches. Its matches go on."),
    renderTable(drains, {
      key: (drain) => JSON.stringify(getDrainTarget(drain)),
      emptyText: "No drain is in force.",
      columns: [
        ["Covers", (drain) => [...describeTarget(drain), " ", renderDrainStatus(drain)]],
        ["Servers", ({ servers }) => formatNumber(servers), "numeric"],
        ["Players", ({ players }) => formatNumber(players), "numeric"],
        ["Matches", ({ matches }) => formatNumber(matches), "numeric"],
        [
          "",
          (drain) =>
            renderOverrideButton("Stop draining", makeOverride("undrain", getDrainTarget(drain))),
          "numeric",
        ],
      ],
    }),
    renderDrainForm(),
  );

/** @param {Overview["servers"]} servers */
const renderGroupsCard = ({ groups }) =>
  renderCard(
    "By place and version",
    renderTable(groups, {
      key: ({ place, version }) => `${place} ${version}`,
      emptyText: "No game server is connected. Check the address and the key in MusterSettings.",
      columns: [
        ["Place", ({ place }) => renderId(place)],
        ["Version", ({ version }) => (version ? renderId(version) : "–")],
        ["Servers", ({ servers }) => formatNumber(servers), "numeric"],
        ["Players", ({ players }) => formatNumber(players), "numeric"],
        ["Draining", ({ draining }) => formatNumber(draining), "numeric"],
        [
          "",
          ({ place, version, servers, draining }) =>
            renderDrainButton(draining === servers, { place, version }),
          "numeric",
        ],
      ],
    }),
  );

/** @param {Server} server */
function renderServerRole({ match, reserved }) {
  if (match) return renderMatchLink(match);
  return reserved ? "Reserved" : "Lobby";
}

/** @param {Overview["servers"]} servers */
const renderServersCard = ({ rows, count }) =>
  renderCard(
    "Each server",
    renderTable(rows, {
      key: (server) => server.id,
      emptyText: "None.",
      total: count,
      columns: [
        ["Server", (server) => renderId(server.id)],
        ["Place", ({ place }) => renderId(place)],
        ["Version", ({ version }) => (version ? renderId(version) : "–")],
        ["Players", ({ players }) => formatNumber(players), "numeric"],
        ["Match or role", renderServerRole, "wide"],
        ["Linked for", ({ age }) => formatDuration(age), "numeric"],
        ["", (server) => renderDrainButton(server.draining, { server: server.id }), "numeric"],
      ],
    }),
  );

/** @param {PollData} pollData */
export const renderServersPage = ({ overview: { servers, drains } }) => [
  renderHeading("Servers"),
  renderGroupsCard(servers),
  renderDrainsCard(drains),
  servers.count > 0 && renderServersCard(servers),
];
