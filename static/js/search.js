// Thumbs, weights, and bringing the results up to date.

import { attempt, fetchPage, on } from "./api.js";
import { ask, form, together, withAdditions } from "./ask.js";
import { selectedIds } from "./selection.js";
import { hiddenBy } from "./stacks.js";
import { drawBar, showWeights } from "./weights.js";
import { part } from "./why.js";

const byId = (id) => document.getElementById(id);
const results = byId("results");
const state = () => JSON.parse(byId("tray").dataset.state);
const isTeaching = () => byId("teach").ariaPressed === "true";
let queue = Promise.resolve();

const post = (fields, query = "") =>
  fetchPage(byId("search").dataset.url + query, new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)])));

// One at a time, so that quick clicks reach the server in order.
function update(fields, around, toTeach) {
  results.ariaBusy = true;
  const done = queue.then(async () => {
    const teaching = toTeach ?? isTeaching();
    const page = await post(fields, teaching && !around ? "?teach" : "").catch((error) => {
      byId("preset").value = "";
      showState(); // The controls go back to what the server has.
      throw error;
    });
    const focused = document.activeElement;
    byId("tray").replaceWith(page.getElementById("tray"));
    showState();
    byId("teach").ariaPressed = teaching;
    byId("teaching").hidden = !teaching;
    byId("rerank").hidden = !around;
    if (!around) scrollTo(0, 0);
    if (!(around && teaching)) replaceAfter(around && tileInUse(around), [...page.getElementById("results").children]);
    if (!focused.isConnected || focused.hidden) successorOf(focused)?.focus({ preventScroll: true });
    const kept = around && { html: results.innerHTML, order: order() };
    history.replaceState({ ...history.state, kept }, "", location.pathname + (teaching ? "?teach" : "") + location.hash);
    window.htmx.trigger("#spread", "stale");
  });
  const settled = (queue = done.catch(() => {}).then(() => settled === queue && (results.ariaBusy = false)));
  return done;
}

function showState(glide = true) {
  const { pinned, sort, strategy, lesson } = state();
  byId("lesson").textContent = lesson ? `Your thumbs have taught it: ${lesson}.` : byId("lesson").dataset.hint;
  for (const [name, value] of Object.entries({ weights: JSON.stringify(pinned), sort, strategy })) form.elements[name].value = value;
  byId("rerank").lastChild.textContent = sort === "relevance" ? " Show the best first" : " Start from the top";
  showWeights(state(), glide);
}

function successorOf(control) {
  if (control.dataset.forget) return byId("tray").querySelector("[data-key=z]") ?? byId("tray-title");
  return results.querySelector(`[data-photo="${control.closest(".tile")?.dataset.photo}"] .open`) ?? results.querySelector(".open");
}

// All that the order of results depends on and that another tab can change.
const order = () => JSON.stringify(["thumbs", "boxes", "pinned", "sort", "strategy"].map((name) => state()[name]));

// The server knows only the best order, and not the rows that stayed put as thumbs were given.
async function restore({ html }) {
  results.innerHTML = html;
  for (const tile of results.querySelectorAll(".fresh")) tile.classList.remove("fresh");
  byId("rerank").hidden = false;
  const page = await post({ kept: [...results.querySelectorAll(".tile")].map((tile) => tile.dataset.photo) });
  for (const photo of JSON.parse(page.getElementById("tray").dataset.state).gone) results.querySelector(`[data-photo="${photo}"]`)?.remove();
}

// The user may have moved on since the click.
function tileInUse(clicked) {
  const tiles = [...results.querySelectorAll(".tile")];
  return tiles.findLast((tile) => tile === clicked || tile.matches(":hover, :focus-within, :has([aria-pressed=true], :checked)"));
}

// Everything up to the end of the tile's row stays put, so nothing moves under the pointer.
function replaceAfter(tile, fresh) {
  let last = tile;
  const isBeside = (next) => next?.matches(".tile") && (next.hidden || next.offsetTop === tile.offsetTop);
  while (isBeside(last?.nextElementSibling)) last = last.nextElementSibling;
  const rowIsShort = last && (last.nextElementSibling?.matches(".filler") ?? true);
  const children = [...results.children];
  for (const stale of children.slice(children.indexOf(last) + 1)) stale.remove();
  // That nothing matches is no longer true, but the rows under it must not move.
  results.querySelector(".divider.none")?.classList.toggle("outdated", state().thumbs.some(([, up]) => up));
  for (const name of last ? [...(rowIsShort ? ["filler"] : []), "break"] : []) {
    results.append(Object.assign(document.createElement("li"), { className: name, ariaHidden: true }));
  }
  for (const item of fresh) item.classList.add("fresh");
  results.append(...fresh);
  dropRepeats();
  window.htmx.process(results);
  document.dispatchEvent(new Event("selection-stale"));
}

function dropRepeats() {
  const seen = new Set();
  for (const item of results.querySelectorAll(".tile, .divider:not(.outdated)")) {
    const key = item.dataset.photo ?? "divider";
    if (seen.has(key)) item.remove();
    seen.add(key);
  }
}

function press(tile, key) {
  for (const button of tile?.querySelectorAll("[aria-pressed]") ?? []) button.ariaPressed = button.dataset.key === key;
}

async function thumb(photo, key, tile, boxes = []) {
  const before = tile?.querySelector("[aria-pressed=true]")?.dataset.key;
  const folded = tile && !tile.hidden && !boxes.length ? hiddenBy(tile) : [];
  const photos = [...folded.map((each) => Number(each.dataset.photo)), photo];
  for (const each of [tile, ...folded]) press(each, key);
  try {
    await update({ feedback: { [{ u: "relevant", d: "irrelevant" }[key] ?? "forget"]: photos, boxes } }, tile);
  } catch (error) {
    for (const each of [tile, ...folded]) press(each, before);
    throw error;
  }
}

on("click", ".tile [aria-pressed]", (button) => {
  const tile = button.closest(".tile");
  const key = button.ariaPressed === "true" ? null : button.dataset.key;
  return attempt(() => thumb(Number(tile.dataset.photo), key, tile), tile);
});

on("click", "[data-part]", (button) => {
  const photo = Number(byId("why").dataset.photo);
  const tile = results.querySelector(`[data-photo="${photo}"]`);
  const boxes = [{ photo, ...part.get() }];
  byId("why").close();
  return attempt(() => thumb(photo, button.dataset.part, tile, boxes), tile);
});

on("click", "[data-forget]", ({ dataset: { forget } }) => {
  const tile = results.querySelector(`[data-photo="${forget}"]`);
  return thumb(Number(forget), null, tile);
});

on("click", "#results [data-key=m]", (button) => {
  const kept = byId("adding").checked ? withAdditions() : [...new FormData(form)].filter(([name]) => name === "albums");
  return ask([...kept, ["examples", button.closest(".tile").dataset.photo]]);
});

// A control goes back when its request fails, so trying again must not read it a second time.
const change = (values) => attempt(() => update({ change: values }), Object.keys(values)[0].replace("preset", "weights"));
const teach = (teaching) => attempt(() => update({}, null, teaching));

on("click", "#rerank", () => teach(false));
on("click", "#teach", () => teach(!isTeaching()));
on("change", "[data-change]", ({ name, value }) => change({ [name]: value }));
on("change", "#preset", ({ value }) => change(value === "automatic" ? { weights: {} } : { preset: value }));

// A new pin gets the share it asks for, and the other pins give way if they must.
function pin(component, share) {
  const { [component]: _, ...others } = state().pinned;
  const taken = Object.keys(others).reduce((sum, name) => sum + state().weights[name], 0);
  const room = share === null ? 1 : Math.min(1, (1 - share) / (taken || 1));
  const weights = Object.fromEntries(Object.keys(others).map((name) => [name, state().weights[name] * room]));
  byId("preset").value = "";
  return change({ weights: share === null ? weights : { ...weights, [component]: share } });
}

on("input", ".weight input", (slider) => drawBar(slider.parentElement, slider.valueAsNumber));
on("change", ".weight input", (slider) => pin(slider.parentElement.dataset.component, slider.valueAsNumber / 100));
on("click", ".weight button", ({ ariaPressed, parentElement: { dataset: { component } } }) => {
  return pin(component, ariaPressed === "true" ? null : state().weights[component]);
});

byId("keep").addEventListener("opened", () => {
  const relevant = state().thumbs.some(([, up]) => up);
  const good = relevant || results.querySelector(".tile") && !results.querySelector(".divider.none");
  const offered = { selected: selectedIds().length, good, relevant };
  const { which } = byId("keep").querySelector("form").elements;
  for (const choice of which) choice.disabled = !offered[choice.value];
  const first = Object.keys(offered).find((name) => offered[name]);
  which.value = first;
  byId("keep").querySelector("[data-none]").hidden = Boolean(first);
  for (const action of byId("keep").querySelectorAll("footer button:not([data-close])")) action.disabled = !first;
});

on("click", "[data-narrows]", ({ dataset }) => {
  const given = JSON.parse(dataset.narrows);
  // Another album would widen it.
  return ask(together([...new FormData(form)].filter(([name]) => !(name === "albums" && given.albums)), given));
});

// On a phone the panel is a sheet over the results, so there it always starts closed.
const wide = matchMedia("(width > 900px)");
const panel = byId("panel");
panel.open = wide.matches && localStorage.getItem("weights") === "open";
panel.addEventListener("toggle", () => {
  byId("tune").ariaExpanded = panel.open;
  if (wide.matches) localStorage.setItem("weights", panel.open ? "open" : "closed");
});
on("click", "#tune", () => (panel.open = !panel.open));
results.addEventListener("htmx:afterSwap", dropRepeats);
results.addEventListener("grown", dropRepeats);
showState(false);
if (history.state?.kept?.order === order()) attempt(() => restore(history.state.kept));
