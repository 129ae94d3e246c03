// An 8 × 8 canvas whose cells are kept, as JSON, in a hidden field.

import { on } from "./api.js";

const SIDE = 8;
const field = document.querySelector("[name=sketch]");
const canvas = document.querySelector(".sketch canvas");
const context = canvas.getContext("2d");
const cells = () => (field.value ? JSON.parse(field.value) : Array(SIDE * SIDE).fill(null));
const within = (value) => Math.max(0, Math.min(SIDE - 1, Math.floor(value)));
let cursor = [0, 0];

export function drawSketch(withCursor = false) {
  context.clearRect(0, 0, SIDE, SIDE);
  cells().forEach((colour, index) => {
    context.fillStyle = colour ?? "transparent";
    context.fillRect(index % SIDE, Math.floor(index / SIDE), 1, 1);
  });
  context.fillStyle = "#8888";
  if (withCursor) context.fillRect(...cursor, 1, 1);
}

function paint(column, row) {
  field.value = JSON.stringify(cells().with(within(row) * SIDE + within(column), document.querySelector("[name=brush]:checked").value));
  drawSketch();
}

for (const type of ["pointerdown", "pointermove"]) {
  canvas.addEventListener(type, ({ buttons, offsetX, offsetY }) => {
    if (buttons) paint((offsetX / canvas.clientWidth) * SIDE, (offsetY / canvas.clientHeight) * SIDE);
  });
}

canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (step) {
    cursor = cursor.map((value, axis) => within(value + step[axis]));
    drawSketch(true);
  } else if (event.key === " ") paint(...cursor);
  else return;
  event.preventDefault();
});

on("click", "[data-wipe]", () => {
  field.value = "";
  drawSketch();
});
