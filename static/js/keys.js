// A key presses the control that carries it in data-key: the focused tile's, or else the page's.

import { select } from "./selection.js";

const centre = (box) => (box.left + box.right) / 2;

function neighbour(tile, key) {
  const tiles = [...document.querySelectorAll(".tile:not([hidden])")];
  if (!tile) return tiles.find((each) => each.getBoundingClientRect().top > 60);
  const forwards = key === "ArrowRight" || key === "ArrowDown";
  const place = tiles.indexOf(tile);
  const ahead = forwards ? tiles.slice(place + 1) : tiles.slice(0, place).reverse();
  if (key === "ArrowLeft" || key === "ArrowRight") return ahead[0];
  const here = tile.getBoundingClientRect();
  const beyond = ahead.slice(0, 60).map((each) => [each, each.getBoundingClientRect()]).filter(([, box]) => box.top !== here.top);
  const distance = ([, box]) => Math.abs(centre(box) - centre(here));
  return beyond.filter(([, box]) => box.top === beyond[0][1].top).sort((a, b) => distance(a) - distance(b))[0]?.[0];
}

export function isShortcut(event) {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  return !(typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || document.querySelector("dialog:modal, .pswp"));
}

function act(key) {
  const tile = document.activeElement.closest(".tile");
  if (key.startsWith("Arrow") && document.querySelector(".tile")) return neighbour(tile, key)?.querySelector(".open").focus() ?? true;
  if (key === "/") return document.querySelector("[name=q]").select() ?? true;
  if (key === "Escape") {
    document.querySelector(".menu[open]")?.removeAttribute("open");
    return select("none");
  }
  const shared = { "?": "[data-open=help]", ArrowLeft: "[rel=prev]", ArrowRight: "[rel=next]", x: ".pick", v: "[data-views]" };
  const selector = shared[key] ?? `[data-key="${CSS.escape(key.toLowerCase())}"]`;
  const control = (tile ?? document.querySelector(".tile:hover"))?.querySelector(selector) ?? document.querySelector(`${selector}:not(.tile *, [hidden])`);
  control?.click();
  return Boolean(control);
}

document.addEventListener("keydown", (event) => {
  if (isShortcut(event) && act(event.key)) event.preventDefault();
});
