// Entry point: login, the header, and the event handlers.

import { clearKey, getErrorMessage, hasKey, InvalidKeyError, storeKey } from "./api.js";
import { createElement, getElement, patchChildren } from "./dom.js";
import { formatTimeOfDay } from "./format.js";
import { capitalize } from "./labels.js";
import { applyOverride, dismissNotice } from "./overrides.js";
import { getCurrentPage, renderContent, renderTabs } from "./pages.js";
import { Poller } from "./poller.js";
import {
  getCurrentRoute,
  getTimelineSubject,
  makeHref,
  makeSearchRoute,
  updateRoute,
} from "./route.js";
import { submitDrainForm } from "./servers.js";

const keyField = getElement("key", HTMLInputElement);
const searchField = getElement("search-input", HTMLInputElement);
const universeField = getElement("universe", HTMLSelectElement);
const view = getElement("view", HTMLElement);
const loginScreen = getElement("login-screen", HTMLElement);
const app = getElement("app", HTMLElement);

const poller = new Poller(() => {
  // Stay on the login screen until the backend has accepted the key.
  const loginFailed =
    poller.error instanceof InvalidKeyError || (!loginScreen.hidden && !poller.cluster);
  if (loginFailed) logOut(getErrorMessage(poller.error));
  else render();
});

function logOut(errorMessage = "") {
  clearKey();
  poller.reset();
  patchChildren(view);
  dismissNotice();
  getElement("confirmation", HTMLDialogElement).close();
  patchChildren(getElement("login-error", HTMLElement), errorMessage);
  app.hidden = true;
  loginScreen.hidden = false;
  keyField.select();
}

function formatPollError() {
  if (!poller.error) return "";
  const lastResult = getTimelineSubject(getCurrentRoute())
    ? poller.timelineResult
    : poller.pollData;
  return (
    getErrorMessage(poller.error) +
    (lastResult ? ` The figures are from ${formatTimeOfDay(lastResult.time)}.` : "")
  );
}

function render() {
  app.hidden = false;
  if (!loginScreen.hidden) view.focus();
  loginScreen.hidden = true;
  keyField.value = "";

  const { universe = "" } = getCurrentRoute();
  const universeNames = Object.keys(poller.cluster?.universes ?? {}).sort();
  patchChildren(
    universeField,
    universeNames.map((name) => createElement("option", {}, name)),
  );
  if (universeField.value !== universe) universeField.value = universe;
  patchChildren(getElement("tabs", HTMLElement), renderTabs());

  document.title = `${capitalize(getCurrentPage())} – Muster`;
  patchChildren(getElement("error-banner", HTMLElement), formatPollError());
  view.classList.toggle("stale", !!poller.error);
  patchChildren(view, renderContent(poller));
}

function handleRouteChange() {
  const { key } = getCurrentRoute();
  if (key) {
    storeKey(key);
    updateRoute({ key: undefined });
  }
  if (!hasKey()) return logOut();
  const viewHadFocus = view.contains(document.activeElement);
  render();
  // Rendering the new page may have removed the focused link.
  if (viewHadFocus && !view.contains(document.activeElement)) {
    view.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  poller.refresh();
}

/** @param {HTMLElement} parent @param {(form: HTMLFormElement) => void} handler */
function onSubmit(parent, handler) {
  parent.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target instanceof HTMLFormElement) handler(event.target);
  });
}

onSubmit(loginScreen, () => {
  patchChildren(getElement("login-error", HTMLElement));
  storeKey(keyField.value);
  poller.refresh();
});
onSubmit(getElement("search", HTMLElement), () => {
  location.hash = makeHref(makeSearchRoute(searchField.value.trim()));
});
onSubmit(view, submitDrainForm);

app.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  if (target.dataset.override) applyOverride(JSON.parse(target.dataset.override));
  if ("dismiss" in target.dataset) {
    dismissNotice();
    view.focus({ preventScroll: true });
  }
});
getElement("log-out", HTMLElement).addEventListener("click", () => logOut());
universeField.addEventListener("change", () => {
  location.hash = makeHref({ ...getCurrentRoute(), universe: universeField.value });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  searchField.select();
});
document.addEventListener("visibilitychange", () => poller.refresh());
addEventListener("hashchange", handleRouteChange);
handleRouteChange();
