// The labelling workbench, and the preview of a file of labels.

import { API, call, on, refresh, say } from "./api.js";
import { isShortcut } from "./keys.js";
import { selectedTiles } from "./selection.js";

let busy = false;

// A second key press must not act on a page that is about to be replaced.
async function record(verdicts) {
  if (busy) return;
  busy = true;
  try {
    const { overruled } = await call("POST", `${API}labels/review/`, { verdicts });
    await refresh("#bench");
    if (overruled) say(`Someone else labelled ${overruled} of these after the page was loaded. Their labels stay.`);
  } finally {
    busy = false;
  }
}

function verdict({ dataset }, category, belongs) {
  const said = Object.fromEntries(dataset.said.split(" ").map((label) => label.split(":")));
  return { photo: Number(dataset.photo), category: Number(category), belongs, was: JSON.parse(said[category] ?? "null") };
}

function answer(tile, agree) {
  const { category, belongs, insteadOf } = tile.dataset;
  // Rejecting a proposed "not this" only withdraws it.
  const own = belongs === "true" ? agree : agree ? false : null;
  return [verdict(tile, category, own), ...(insteadOf && agree ? [verdict(tile, insteadOf, false)] : [])];
}

on("click", ".keyed button", (button) => {
  const chosen = selectedTiles().length ? selectedTiles() : [...document.querySelectorAll(".tile:focus-within")];
  if (!chosen.length) return say("Select some photos first.");
  const { category } = button.parentElement.dataset;
  const belongs = JSON.parse(button.dataset.belongs);
  // Giving a suggested photo another category answers the suggestion too.
  const overruled = chosen.filter(({ dataset }) => belongs && dataset.category && dataset.category !== category);
  return record([...overruled.flatMap((tile) => answer(tile, false)), ...chosen.map((tile) => verdict(tile, category, belongs))]);
});

on("click", "[data-review]", async ({ dataset: { review } }) => {
  const exceptions = new Set(selectedTiles());
  await record([...document.querySelectorAll(".tile")].flatMap((tile) => answer(tile, (review === "accept") !== exceptions.has(tile))));
  scrollTo(0, 0);
});

document.addEventListener("keydown", (event) => {
  // By the key's place, since Shift changes what a digit key types.
  const button = isShortcut(event) && document.querySelector(`[data-digit="${event.code.replace(/^(Digit|Numpad)/, "")}"]`);
  if (button) (event.shiftKey ? button.nextElementSibling : button).click();
});

on("submit", "#label-file", async (form, event) => {
  event.preventDefault();
  const plan = await call("POST", form.dataset.url, new FormData(form, event.submitter));
  if (event.submitter.name === "apply") return location.reload();
  const created = plan.new_categories.length ? ` New categories: ${plan.new_categories.join(", ")}.` : "";
  form.querySelector("[data-summary]").textContent = plan.problem_count
    ? `Nothing can be imported until these are mended (${plan.problem_count} in all):`
    : `${plan.labels} labels are ready to import.${created}`;
  const items = plan.problems.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
  form.querySelector("[data-problems]").replaceChildren(...items);
  form.elements.apply.hidden = plan.problem_count > 0;
});

on("change", "#label-file", (form) => (form.elements.apply.hidden = true));
