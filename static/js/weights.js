// The bars of the component weights.

const GLIDE_MS = 450;
const rows = [...document.querySelectorAll(".weight")];

export function drawBar(row, percent) {
  const slider = row.querySelector("input");
  slider.value = percent;
  slider.style.setProperty("--share", `${percent}%`);
  row.querySelector("output").value = slider.ariaValueText = `${Math.round(percent)}%`;
}

export function showWeights({ weights, pinned }, glide) {
  const start = performance.now();
  const moves = rows.map((row) => [row, row.querySelector("input").valueAsNumber, 100 * weights[row.dataset.component]]);
  for (const [row, from, to] of moves) {
    row.classList.toggle("rose", glide && to - from >= 1);
    row.querySelector("button").ariaPressed = row.dataset.component in pinned;
  }
  (function step() {
    const moving = glide && !matchMedia("(prefers-reduced-motion)").matches;
    const done = moving ? Math.min(1, (performance.now() - start) / GLIDE_MS) : 1;
    for (const [row, from, to] of moves) drawBar(row, from + (to - from) * (1 - (1 - done) ** 3));
    if (done < 1) requestAnimationFrame(step);
  })();
}
