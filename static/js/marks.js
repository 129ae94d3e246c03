// Picks and favourites, wherever their buttons are.

import { API, attempt, call, on, say } from "./api.js";
import { select, selectedIds } from "./selection.js";

let queue = Promise.resolve();

export function showMark(kind, photo, isOn) {
  for (const button of document.querySelectorAll(`[data-mark=${kind}][data-for="${photo}"]`)) button.ariaChecked = isOn;
  // In a grid of just those, it stays until the page is left, so that a slip is easy to undo.
  document.querySelector(`[data-only=${kind}] [data-photo="${photo}"]`)?.classList.toggle("dropped", !isOn);
}

// For each photo that was unpicked on this page, the picks that came after it.
const followers = new Map();

// One that is picked again goes back to its place.
async function send(kind, photos, isOn) {
  if (kind === "pick" && !isOn) {
    const { photos: all } = await call("GET", `${API}picks/`);
    for (const photo of photos) if (all.includes(photo)) followers.set(photo, all.slice(all.indexOf(photo) + 1));
  }
  const reply = await call("POST", `${API}${kind}s/${isOn ? "add" : "remove"}/`, { photos });
  for (const photo of kind === "pick" && isOn ? photos.toReversed() : []) {
    const before = followers.get(photo)?.find((other) => reply.photos.includes(other));
    if (before) await call("POST", `${API}picks/arrange/`, { photos: [photo], before });
    followers.delete(photo);
  }
  return reply;
}

// One at a time, so that quick clicks reach the server in order.
function mark(kind, photos, isOn) {
  for (const photo of photos) showMark(kind, photo, isOn);
  const sent = queue.then(() => send(kind, photos, isOn));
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

on("click", "[data-pick-selection]", async ({ dataset }) => {
  const [photos, isOn] = [selectedIds(), dataset.pickSelection === "on"];
  await mark("pick", photos, isOn);
  select("none");
  say(isOn ? `${photos.length} picked.` : `${photos.length} taken out. A photo’s flag puts it back.`);
});
