// Pictures side by side, which zoom and pan as one.

import { on } from "./api.js";

const list = document.querySelector(".compared");
const closer = document.getElementById("closer");
const STEPS = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };
let spot = [50, 50];

function aim(x, y) {
  spot = [x, y].map((percent) => Math.max(0, Math.min(100, percent)));
  list.style.setProperty("--spot", spot.map((percent) => `${percent}%`).join(" "));
}

function aimAt(lens, { clientX, clientY }) {
  const { left, top, width, height } = lens.getBoundingClientRect();
  aim((100 * (clientX - left)) / width, (100 * (clientY - top)) / height);
}

function toggle() {
  closer.ariaPressed = list.classList.toggle("close");
  for (const picture of list.querySelectorAll("[data-full]")) {
    const full = Object.assign(new Image(), { src: picture.dataset.full });
    delete picture.dataset.full;
    full.decode().then(() => (picture.src = full.src), () => {}); // The preview will do.
  }
}

on("click", ".lens", (lens, event) => (aimAt(lens, event), toggle()));
on("pointermove", ".close .lens", aimAt);
on("click", "#closer", toggle);
on("keydown", "body:has(.compared.close)", (_, event) => {
  if (!STEPS[event.key] || event.target.matches("input")) return;
  event.preventDefault();
  aim(...spot.map((percent, axis) => percent + STEPS[event.key][axis]));
});
// Here they are not inside a tile, whose keys would reach them.
for (const button of list.querySelectorAll("[data-mark]")) Object.assign(button, { tabIndex: 0 }).removeAttribute("data-key");
