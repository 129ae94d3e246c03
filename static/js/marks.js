// Picks and favourites, wherever their buttons are.

import { API, attempt, call, on, say } from "./api.js";
import { select, selectedIds } from "./selection.js";

let queue = Promise.resolve();

export function showMark(kind, photo, isOn) {
  for (const button of document.querySelectorAll(`[data-mark=${kind}][data-for="${photo}"]`)) button.ariaChecked = isOn;
  // In a grid of just those, it stays until the page is left, so that a slip is easy to undo.
  document.querySelector(`[data-only=${kind}] [data-photo="${photo}"]`)?.classList.toggle("dropped", !isOn);
}

// One at a time, so that quick clicks reach the server in order.
function mark(kind, photos, isOn) {
  for (const photo of photos) showMark(kind, photo, isOn);
  const sent = queue.then(() => call("POST", `${API}${kind}s/${isOn ? "add" : "remove"}/`, { photos }));
  queue = sent.catch(() => {});
  return sent.then(
    (reply) => reply.photos && (document.getElementById("pick-count").textContent = reply.photos.length || ""),
    (error) => {
      for (const photo of photos) showMark(kind, photo, !isOn);
      throw error;
    },
  );
}

on("click", "[data-mark]", (button) => {
  const [kind, photo, isOn] = [button.dataset.mark, Number(button.dataset.for), button.ariaChecked !== "true"];
  return attempt(() => mark(kind, [photo], isOn), `${kind} ${photo}`);
});

on("click", "[data-mark-selection]", async ({ dataset: { markSelection } }) => {
  const photos = selectedIds();
  await mark(markSelection, photos, true);
  select("none");
  say(`${photos.length} picked.`);
});
