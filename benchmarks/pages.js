// What benchmarks/pages.py measures inside each page.

const frame = () => new Promise(requestAnimationFrame);
const isDrawn = (picture) => picture?.complete && picture.naturalWidth > 0;
const FRAME_MS = 1000 / 60;
let frames;

addEventListener("keydown", ({ key }) => key === "Enter" && (sessionStorage.asked = Date.now()), true);
new PerformanceObserver((list) => {
  for (const entry of list.getEntries()) if (!entry.hadRecentInput) watched.shift += entry.value;
}).observe({ type: "layout-shift", buffered: true });

window.watched = {
  shift: 0,
  async firstRow() {
    for (let row = []; !row.length || !row.every(isDrawn); await frame()) {
      const pictures = [...document.querySelectorAll("#results .tile img")].slice(0, 10);
      row = pictures.filter((each) => each.y === pictures[0].y);
    }
    return Date.now() - sessionStorage.asked;
  },
  countFrames() {
    frames = [];
    (async () => {
      for (const own = frames; own === frames; ) own.push(await frame());
    })();
  },
  droppedShare() {
    const [drawn, due] = [frames.length - 1, (frames.at(-1) - frames[0]) / FRAME_MS];
    frames = null;
    return Math.max(0, 1 - drawn / due);
  },
  // Until the frame after the one that has the next preview.
  async step() {
    const start = performance.now();
    document.querySelector(".pswp").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
    const preview = `.pswp__item[aria-hidden=false] [src*="/${location.hash.split("=")[1]}/preview/"]`;
    do await frame();
    while (!isDrawn(document.querySelector(preview)));
    await frame();
    return performance.now() - start;
  },
};
