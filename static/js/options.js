// The dialog of filters, and the chips that drop parts of a query.

import { call, on } from "./api.js";
import { form } from "./ask.js";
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

dialog.addEventListener("opened", () => {
  offerDistances();
  drawSketch();
});
dialog.addEventListener("opened", suggestValues, { once: true });
method.addEventListener("change", offerDistances);

on("click", "#options [data-keyword]", (button) => {
  regions.value = joinList([...new Set([...splitList(regions.value), button.textContent])]);
});

on("click", "button[data-drop]", ({ dataset: { drop, value } }) => {
  for (const field of [...form.elements].filter((each) => each.name === drop)) {
    if (field.type === "checkbox") field.checked &&= Boolean(value) && field.value !== value;
    else if ("list" in field.dataset) field.value = joinList(splitList(field.value).filter((item) => item !== value));
    else if (!value || field.value === value) field.value = "";
  }
  // A method compares examples, so it goes with the last of them.
  if (![...form.elements].some((field) => ["examples", "images"].includes(field.name) && field.value)) method.value = "";
  offerDistances();
  form.requestSubmit();
});

// Going back must show this search's own query, not the edit that led away from it.
addEventListener("pageshow", (event) => event.persisted && location.reload());
