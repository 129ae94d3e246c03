// "Why this?": what each component adds to a result's score, and which part of it matched.

import { on } from "./api.js";
import { ask, form } from "./ask.js";
import { boxOn } from "./boxes.js";

const dialog = document.getElementById("why");
const frame = dialog.querySelector(".frame");
export const part = boxOn(frame, offerThumbs);

function offerThumbs() {
  for (const button of dialog.querySelectorAll("[data-part]")) button.disabled = !part.get();
}

frame.addEventListener("keydown", (event) => {
  if (part.nudge(event)) event.preventDefault();
  offerThumbs();
});

on("click", ".tile [data-key=w]", (button) => {
  const tile = button.closest(".tile");
  const parts = Object.entries(JSON.parse(tile.dataset.why)).sort((a, b) => b[1] - a[1]);
  const largest = Math.max(...parts.map(([, value]) => Math.abs(value)), 1e-9);
  const body = dialog.querySelector("tbody");
  body.replaceChildren();
  for (const [name, value] of parts) {
    const row = body.insertRow();
    row.insertCell().textContent = name;
    const bar = row.insertCell().appendChild(document.createElement("div"));
    bar.className = value < 0 ? "part against" : "part";
    bar.style.setProperty("--share", Math.abs(value) / largest);
    Object.assign(row.insertCell(), { className: "number", textContent: value.toFixed(3) });
  }
  dialog.querySelector("[data-score]").textContent = parts.reduce((sum, [, value]) => sum + value, 0).toFixed(3);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const reasons = JSON.parse(tile.dataset.reasons).flatMap(([label, text]) => [element("dt", label), element("dd", text)]);
  dialog.querySelector("dl").replaceChildren(...reasons);
  dialog.querySelector("img").src = tile.querySelector("img").src;
  dialog.dataset.photo = tile.dataset.photo;
  const { boxes } = JSON.parse(document.getElementById("tray").dataset.state);
  part.show(boxes[tile.dataset.photo] ?? JSON.parse(tile.dataset.where));
  offerThumbs();
  dialog.showModal();
});

on("click", "[data-add]", (button) => ask([...new FormData(form), [button.dataset.add, dialog.dataset.photo]]));
