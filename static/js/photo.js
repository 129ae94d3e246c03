// The photo page's tools: a box, regions, its text, and the progressive decoder.

import { attempt, call, fetchPage, on, say } from "./api.js";
import { ask } from "./ask.js";
import { boxOn } from "./boxes.js";

const HINTS = {
  box: "Drag a box around the part to look for. With the keyboard: arrows move it, Shift and arrows size it, Enter searches.",
  regions: "Click a region to find photos with one like it.",
  label: "Click a region to say what it is. Labelled ones are green.",
};
const byId = (id) => document.getElementById(id);
const photo = Number(document.querySelector(".viewer").dataset.photoId);
const frame = document.querySelector(".stage .frame");
let tool, region;

const picture = frame?.querySelector("img");
frame?.style.setProperty("--ratio", picture.getAttribute("width") / picture.getAttribute("height"));

async function showRegions() {
  const page = await fetchPage(document.querySelector("[data-tool=regions]").dataset.url);
  byId("regions").replaceChildren(...page.body.children);
  if (!document.querySelector("[data-region]")) byId("hint").textContent = "This photo has no regions yet.";
}

on("click", "[data-tool]", async (button) => {
  tool = tool === button.dataset.tool ? null : button.dataset.tool;
  for (const each of document.querySelectorAll("[data-tool]")) each.ariaPressed = each.dataset.tool === tool;
  byId("hint").textContent = HINTS[tool] ?? "";
  byId("regions").replaceChildren();
  box.show(null);
  frame.classList.toggle("drawing", tool === "box");
  frame.scrollIntoView({ block: "nearest" });
  if (tool === "regions" || tool === "label") await attempt(showRegions);
});

// A box

const searchBox = () => box.get() && attempt(() => ask([["box", JSON.stringify({ photo, ...box.get() })]]));
const box = frame && boxOn(frame, searchBox);

document.querySelector("[data-tool=box]")?.addEventListener("keydown", (event) => {
  if (tool !== "box") return;
  if (event.key === "Enter" && box.get()) searchBox();
  else if (!box.nudge(event)) return;
  event.preventDefault();
});

// Regions

function chooseRegion(path) {
  region = Number(path.dataset.region);
  if (tool === "regions") return ask([["similar_region", JSON.stringify({ photo, region })]]);
  byId("label-region").querySelector("input").value = path.dataset.label;
  byId("label-region").querySelector('[data-keyword=""]').hidden = !path.dataset.label;
  byId("label-region").showModal();
}

async function labelRegion(keyword) {
  await call("POST", byId("label-region").querySelector("form").dataset.url, { region, keyword });
  byId("label-region").close();
  await showRegions();
}

on("click", "[data-region]", chooseRegion);
on("keyup", "[data-region]", (path, { key }) => (key === "Enter" || key === " ") && chooseRegion(path));
on("click", "#label-region [data-keyword]", (button) => labelRegion(button.dataset.keyword));
on("submit", "#label-region form", (form, event) => {
  event.preventDefault();
  return labelRegion(form.elements.keyword.value);
});

// Its text

on("click", "[data-copy-text]", async () => {
  const text = document.querySelector(".transcribed");
  try {
    await navigator.clipboard.writeText(text.textContent);
  } catch {
    // A site on plain HTTP, as in a home network, has no such clipboard.
    getSelection().selectAllChildren(text);
    if (!document.execCommand("copy")) return say("The text is selected, for you to copy.");
  }
  say("Copied.");
});

// The progressive decoder

function showDecoding() {
  const panel = byId("decoding");
  if (!panel) return;
  const [level, coefficients] = [...panel.querySelectorAll("input")].map((slider) => slider.valueAsNumber);
  const psnr = JSON.parse(panel.dataset.curves)[`J${level}`][coefficients - 1];
  byId("level-shown").value = `J${level}`;
  byId("coefficients-shown").value = coefficients;
  byId("psnr").value = psnr === null ? "infinite" : `${psnr.toFixed(1)} dB`;
  byId("reconstruction").src = `${panel.dataset.url}?level=${level}&coefficients=${coefficients}`;
}

on("input", "#decoding", showDecoding);
document.addEventListener("htmx:afterSwap", showDecoding);
