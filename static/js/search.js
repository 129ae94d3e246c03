// Thumbs, weights, and bringing the results up to date.

import "./why.js";
import { attempt, fetchPage, on } from "./api.js";
import { ask, form } from "./ask.js";
import { selectedIds } from "./selection.js";
import { drawBar, showWeights } from "./weights.js";

const byId = (id) => document.getElementById(id);
const results = byId("results");
const state = () => JSON.parse(byId("tray").dataset.state);
const isTeaching = () => byId("teach").ariaPressed === "true";
let queue = Promise.resolve();

// One at a time, so that quick clicks reach the server in order.
function update(fields, around) {
  results.ariaBusy = true;
  const done = queue.then(async () => {
    const body = new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)]));
    const page = await fetchPage(byId("search").dataset.url + (isTeaching() && !around ? "?teach" : ""), body);
    byId("tray").replaceWith(page.getElementById("tray"));
    form.elements.weights.value = JSON.stringify(state().pinned);
    showWeights(state(), true);
    byId("rerank").hidden = !around;
    if (!around) scrollTo(0, 0);
    if (!(around && isTeaching())) replaceAfter(around && tileInUse(around), [...page.getElementById("results").children]);
  });
  const settled = (queue = done.catch(() => {}).then(() => settled === queue && (results.ariaBusy = false)));
  return done;
}

// The user may have moved on since the click.
function tileInUse(clicked) {
  const tiles = [...results.querySelectorAll(".tile")];
  return tiles.findLast((tile) => tile === clicked || tile.matches(":hover, :focus-within, :has([aria-pressed=true], :checked)"));
}

// Everything up to the end of the tile's row stays put, so nothing moves under the pointer.
function replaceAfter(tile, fresh) {
  let last = tile;
  while (last?.nextElementSibling?.matches(".tile") && last.nextElementSibling.offsetTop === tile.offsetTop) last = last.nextElementSibling;
  const rowIsShort = last && (last.nextElementSibling?.matches(".filler") ?? true);
  const children = [...results.children];
  for (const stale of children.slice(children.indexOf(last) + 1)) stale.remove();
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
  for (const item of results.querySelectorAll(".tile, .divider")) {
    const key = item.dataset.photo ?? "divider";
    if (seen.has(key)) item.remove();
    seen.add(key);
  }
}

function press(tile, key) {
  for (const button of tile?.querySelectorAll("[aria-pressed]") ?? []) button.ariaPressed = button.dataset.key === key;
}

on("click", ".tile [aria-pressed]", async (button) => {
  const tile = button.closest(".tile");
  const before = tile.querySelector("[aria-pressed=true]")?.dataset.key;
  const key = before === button.dataset.key ? null : button.dataset.key;
  press(tile, key);
  try {
    await update({ feedback: { [{ u: "relevant", d: "irrelevant" }[key] ?? "forget"]: [Number(tile.dataset.photo)] } }, tile);
  } catch (error) {
    press(tile, before);
    throw error;
  }
});

on("click", "[data-forget]", ({ dataset: { forget } }) => {
  const tile = results.querySelector(`[data-photo="${forget}"]`);
  press(tile, null);
  return update({ feedback: { forget: [Number(forget)] } }, tile);
});

on("click", "#results [data-key=m]", (button) => {
  const scope = [...new FormData(form)].filter(([name]) => name === "albums");
  return ask([...scope, ["examples", button.closest(".tile").dataset.photo]]);
});

function teach(on) {
  byId("teach").ariaPressed = on;
  byId("teaching").hidden = !on;
  history.replaceState(history.state, "", location.pathname + (on ? "?teach" : ""));
  return attempt(() => update({})); // Trying again must not switch back.
}

on("click", "#rerank", () => teach(false));
on("click", "#teach", () => teach(!isTeaching()));
on("change", "[data-change]", ({ name, value }) => update({ change: { [name]: value } }));

on("change", "#preset", async (choice) => {
  await update({ change: choice.value === "automatic" ? { weights: {} } : { preset: choice.value } });
});

// A new pin gets the share it asks for, and the other pins give way if they must.
function pin(component, share) {
  const { [component]: _, ...others } = state().pinned;
  const taken = Object.keys(others).reduce((sum, name) => sum + state().weights[name], 0);
  const room = share === null ? 1 : Math.min(1, (1 - share) / (taken || 1));
  const weights = Object.fromEntries(Object.keys(others).map((name) => [name, state().weights[name] * room]));
  byId("preset").value = "";
  return update({ change: { weights: share === null ? weights : { ...weights, [component]: share } } });
}

on("input", ".weight input", (slider) => drawBar(slider.parentElement, slider.valueAsNumber));
on("change", ".weight input", (slider) => pin(slider.parentElement.dataset.component, slider.valueAsNumber / 100));
on("click", ".weight button", ({ ariaPressed, parentElement: { dataset: { component } } }) => {
  return pin(component, ariaPressed === "true" ? null : state().weights[component]);
});

byId("keep").addEventListener("opened", () => {
  byId("keep").querySelector("form").elements.which.value = selectedIds().length ? "selected" : "good";
});

// On a phone the panel is a sheet that starts closed.
const wide = matchMedia("(width > 900px)");
wide.onchange = () => (document.querySelector(".panel").open = wide.matches);
wide.onchange();
results.addEventListener("htmx:afterSwap", dropRepeats);
showWeights(state(), false);
