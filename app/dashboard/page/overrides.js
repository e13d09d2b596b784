// Operator overrides: pausing queues and draining servers. Each success notice offers an undo.

import { getErrorMessage, postOverride } from "./api.js";
import { renderId } from "./components.js";
import { createElement, getElement, patchChildren } from "./dom.js";
import { getCurrentRoute } from "./route.js";

/** @import { Drain } from "./responses.js" */

/** @typedef {{queue?: string} & Drain} Target */
/** @typedef {{universe: string, action: keyof typeof actions, target: Target}} Override */

const actions = /** @type {const} */ ({
  pause: { successLabel: "Paused", undoAction: "resume" },
  resume: { successLabel: "Resumed", undoAction: "pause" },
  drain: { successLabel: "Draining", undoAction: "undrain" },
  undrain: { successLabel: "No longer draining", undoAction: "drain" },
});

const notice = getElement("notice", HTMLElement);
const confirmation = getElement("confirmation", HTMLDialogElement);

/** @param {Target} target */
export function describeTarget({ queue, server, place, version }) {
  if (queue) return ["the queue ", renderId(queue)];
  return [
    ...(server ? ["the server ", renderId(server)] : ["all servers"]),
    ...(place ? [" of place ", renderId(place)] : []),
    ...(version ? [" on version ", renderId(version)] : [version === "" && " with no version"]),
  ];
}

/** @param {Override["action"]} action @param {Target} target @returns {Override} */
export const makeOverride = (action, target) => ({
  universe: getCurrentRoute().universe ?? "",
  action,
  target,
});

/** @param {string} label @param {Override} override */
export function renderOverrideButton(label, override) {
  const { textContent } = createElement("span", {}, describeTarget(override.target));
  const attributes = {
    "data-override": JSON.stringify(override),
    "aria-label": `${label} ${textContent}`,
  };
  return createElement("button", attributes, label);
}

/** @param {Override} override @returns {Promise<boolean>} */
function confirmDrain({ universe, target }) {
  patchChildren(
    getElement("confirmation-title", HTMLElement),
    "Drain ",
    describeTarget(target),
    " in ",
    renderId(universe),
    "?",
  );
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.onclose = () => resolve(confirmation.returnValue === "drain");
  });
}

export const dismissNotice = () => patchChildren(notice);

/** @param {Override} override */
export async function applyOverride(override) {
  const { universe, action, target } = override;
  if (action === "drain" && !(await confirmDrain(override))) return;
  const dismissButton = createElement("button", { "data-dismiss": "" }, "Close");
  try {
    await postOverride(universe, action, target);
    const { successLabel, undoAction } = actions[action];
    const undoAttributes = { "data-override": JSON.stringify({ ...override, action: undoAction }) };
    const message = createElement("p", {}, `${successLabel} `, describeTarget(target), ".");
    patchChildren(notice, message, createElement("button", undoAttributes, "Undo"), dismissButton);
  } catch (error) {
    // If the response was lost, the backend may still have stored the override.
    const message = createElement(
      "p",
      { class: "error" },
      `That override is not confirmed. ${getErrorMessage(error)}`,
    );
    patchChildren(
      notice,
      message,
      createElement("button", { "data-override": JSON.stringify(override) }, "Retry"),
      dismissButton,
    );
  }
}
