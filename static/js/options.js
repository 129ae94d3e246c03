// The dialog of filters, and the chips that drop parts of a query.

import { attempt, call, on } from "./api.js";
import { ask, form } from "./ask.js";
import { joinList, splitList } from "./forms.js";
import { drawSketch } from "./sketch.js";

const dialog = document.getElementById("options");
const { method, distance, regions } = form.elements;

function offerDistances() {
  const offered = method.selectedOptions[0].dataset.distances.split(" ");
  for (const option of distance.options) option.disabled = Boolean(option.value) && !offered.includes(option.value);
  if (distance.selectedOptions[0].disabled) distance.value = "";
}

async function suggestValues() {
  const vocabulary = await call("GET", dialog.dataset.vocabulary);
  for (const { list, dataset } of dialog.querySelectorAll("input[list]")) {
    list.replaceChildren(...vocabulary[list.id].map((value) => new Option("list" in dataset ? joinList([value]) : value)));
  }
}

// The controls belong to the search box's form, so edits that are not sent must be undone.
dialog.addEventListener("opened", () => {
  const controls = [...dialog.querySelectorAll("[form=ask]")].map((field) => [field, { value: field.value, checked: field.checked }]);
  dialog.addEventListener("close", () => controls.forEach(([field, state]) => Object.assign(field, state)), { once: true });
  offerDistances();
  drawSketch();
});
dialog.addEventListener("opened", () => attempt(suggestValues), { once: true });
method.addEventListener("change", offerDistances);

on("click", "#options [data-keyword]", (button) => {
  regions.value = joinList([...new Set([...splitList(regions.value), button.textContent])]);
});

on("click", "button[data-drop]", ({ dataset: { drop, value, words } }) => {
  const without = (name, held) => {
    if (form.elements[name].dataset?.list !== undefined && value) return joinList(splitList(held).filter((item) => item !== value));
    return value && held !== value ? held : "";
  };
  const fields = [...new FormData(form)].map(([name, held]) => [name, drop.split(" ").includes(name) ? without(name, held) : held]);
  if (words) fields.push(["q", `"${words}"`]);
  const has = (...names) => fields.some(([name, held]) => names.includes(name) && held);
  // A method compares examples, so it goes with the last of them, and its distance with it.
  const orphans = has("examples", "images") && has("method") ? [] : ["method", "distance"];
  return ask(fields.filter(([name]) => !orphans.includes(name)));
});
