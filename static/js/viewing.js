// Opens the viewer from a tile, or from a URL that names a photo, and keeps it in the history.

import { attempt, on } from "./api.js";

const viewer = () => import("./viewer.js");
const named = () => Number(location.hash.match(/^#photo=(\d+)$/)?.[1]);

on("click", ".tile [data-views]", async (link, event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { photo } = link.closest(".tile").dataset;
  if (!named()) history.pushState({ ...history.state, isAboveGrid: true }, "", `#photo=${photo}`);
  await follow();
});

async function follow() {
  if (named()) await (await viewer()).open(named());
  else if (document.querySelector(".pswp")) (await viewer()).close();
}

addEventListener("popstate", () => attempt(follow));
addEventListener("selection-restored", () => attempt(follow));
// A page that is returned to first grows back to what it was.
addEventListener("load", () => {
  if (named() && !document.body.dataset.restoring) attempt(follow);
  if (document.querySelector("[data-views]")) setTimeout(() => viewer().catch(() => {}), 1000);
});
