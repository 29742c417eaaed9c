// Routing, and the live status line.

import { address, api, counted, h, problem, route, select } from "./parts.js";
import { empty, locked, views } from "./views.js";

const POLL_MILLISECONDS = 1000;
const [main, live, scope, word] = ["view", "live", "scope", "word"].map((id) => document.getElementById(id));

let status = null;
let failure = null;
let shownState = null;
let turn = 0;

const isEmpty = () => (status ? !status.tokens && !status.spaces.some((space) => space.words) : failure?.status === 404);
const state = () => JSON.stringify(status ? [status.tokens, status.corpora, status.spaces, status.problems] : failure?.status);

function chooser(name, any, options) {
  const change = (event) => { location.hash = address(route().view, { ...route().values, [name]: event.target.value }); };
  const choices = [["", any], ...options.map((option) => [option.name, option.name])];
  return options.length > 1 && h("label", {}, `${name} `, select(name, name, choices, route().values[name], { change }));
}

async function content({ view, values }) {
  if (failure?.status === 401) return locked(poll);
  if (isEmpty() && !(status && view === "status")) return empty();
  if (!status) return problem(failure);
  return views.get(views.has(view) && (view !== "word" || values.word) ? view : "")(values, status);
}

async function show() {
  const [here, mine] = [route(), ++turn];
  shownState = state();
  document.title = [here.values.word ?? here.view, "lexspace"].filter(Boolean).join(" · ");
  if (document.activeElement !== word) word.value = here.values.word ?? "";
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.hash.match(/\w+/)[0];
    link.href = address(view);
    link.ariaCurrent = view === here.view ? "page" : null;
  }
  if (status && !scope.contains(document.activeElement)) {
    scope.replaceChildren(...[chooser("space", "default", status.spaces), chooser("corpus", "all", status.corpora)].filter(Boolean));
  }
  const made = h("div", {}, await content(here).catch(problem));
  if (mine !== turn) return;
  const focused = main.contains(document.activeElement) || document.activeElement.matches("nav a");
  main.replaceChildren(made);
  if (focused) (main.querySelector("input, textarea") ?? main).focus({ preventScroll: true });
}

function describe() {
  if (!status) return failure.status === 404 ? "No index yet" : failure.status === 401 ? "Locked" : "The server does not answer";
  const parts = [counted(status.files, "file"), counted(status.documents, "document"), counted(status.tokens, "token")];
  return [...parts, status.failed && `${counted(status.failed, "file")} stuck`, status.updating && "updating…"].filter(Boolean).join(" · ");
}

async function poll() {
  const blocked = !status || isEmpty();
  [status, failure] = await api("status").then(([row]) => [row, null], (error) => [null, error]);
  // Views of the status follow it by themselves; an answer being read changes only on request.
  if (state() !== shownState && (blocked || ["", "status"].includes(route().view))) show();
  const stale = status && state() !== shownState;
  const text = describe();
  live.className = !status ? "down" : status.updating ? "busy" : "";
  if (live.textContent !== text + (stale ? "Refresh" : "")) {
    live.replaceChildren(text, stale ? h("button", { click: () => show().then(poll) }, "Refresh") : "");
  }
}

// The server's own link carries its token, which must stay out of the history and of copied addresses.
function takeToken() {
  const token = location.hash.match(/^#token=(\w+)$/)?.[1];
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  return Boolean(token);
}

document.getElementById("search").addEventListener("submit", (event) => {
  event.preventDefault();
  if (word.value.trim()) location.hash = address("word", { word: word.value.trim() });
});
addEventListener("hashchange", () => (takeToken() ? poll() : show().then(() => scrollTo(0, 0))));
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    word.select();
  }
});

takeToken();
await poll();
if (shownState === null) show();
if (!route().view) word.focus();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  if (!document.hidden) await poll();
}
