// Back, Forward and reload return to the same place and selection, in a grid that grew as it was scrolled.

import { attempt, request } from "./api.js";
import { select, selection } from "./selection.js";

const box = document.querySelector("[name=q]");
const key = () => `place ${location.pathname}${location.search}`;
const tileCount = () => document.querySelectorAll(".tile").length;

export async function grow(more) {
  const grid = more.parentElement;
  more.hidden = true; // so that htmx does not fetch it too
  try {
    const reply = await request("GET", more.getAttribute("hx-get"), undefined, { Accept: "text/html, application/json", "HX-Request": "true" });
    more.outerHTML = await reply.text();
  } finally {
    more.hidden = false;
  }
  grid.dispatchEvent(new Event("grown"));
  window.htmx.process(grid);
}

async function restore({ tiles, top, selected }) {
  document.body.dataset.restoring = true;
  for (let more; tileCount() < tiles && (more = document.querySelector(".more")); ) await grow(more);
  if (!document.querySelector("[data-keeps-place]")) scrollTo(0, top);
  select(selected);
  delete document.body.dataset.restoring;
  dispatchEvent(new Event("selection-restored"));
}

// By then a page's own scripts have put back what they kept.
document.addEventListener("DOMContentLoaded", () => {
  const place = JSON.parse(sessionStorage.getItem(key()));
  const arrival = performance.getEntriesByType("navigation")[0]?.type;
  if (place && arrival === "reload") box.value = place.typed;
  if (place?.tiles && ["back_forward", "reload"].includes(arrival)) attempt(() => restore(place));
  // The browser's own attempt, made before the grid has grown, would undo this one.
  if (tileCount()) history.scrollRestoration = "manual";
});

addEventListener("pagehide", () => {
  sessionStorage.setItem(key(), JSON.stringify({ tiles: tileCount(), top: scrollY, selected: selection(), typed: box.value }));
});

// A page from the back/forward cache would show the library as it was.
addEventListener("pageshow", (event) => event.persisted && (box.form.reset(), location.reload()));
