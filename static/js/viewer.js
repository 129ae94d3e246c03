// The viewer. PhotoSwipe has the gestures; this keeps it in step with the grid under it.

import PhotoSwipe from "../vendor/photoswipe/photoswipe.esm.min.js";
import { attempt } from "./api.js";
import { forget, lone, slides, source } from "./slides.js";
import { addTools, panelPadding } from "./viewer-tools.js";

// More is fetched when so few slides are left.
const AHEAD = 8;
// Where a grid can grow at its start, its first slide has this number, so that none has to change.
const ROOM = 1e6;
const PREVIEW_SIDE = 1440;
let pswp;
let isOpening;

await Promise.all(
  ["../vendor/photoswipe/photoswipe.css", "../css/viewer.css"].map((path) => {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: new URL(path, import.meta.url) });
    return new Promise((resolve) => Object.assign(document.head.appendChild(link), { onload: resolve, onerror: resolve }));
  }),
);

export function close() {
  pswp?.close();
}

export async function open(photo) {
  if (pswp || isOpening) return;
  isOpening = true;
  try {
    const isInGrid = slides().some((slide) => slide.photo === photo);
    start(photo, isInGrid ? null : await lone(photo));
  } finally {
    isOpening = false;
  }
}

function start(photo, only) {
  let list = only ? [only] : slides();
  let first = source.hasEarlier && !only ? ROOM : 0;
  let growing;
  const [opener, top] = [document.activeElement, scrollY];
  const covered = [...document.querySelectorAll("body > :is(header, main, .skip)")];
  const viewer = (pswp = new PhotoSwipe({
    index: first + list.findIndex((slide) => slide.photo === photo),
    bgOpacity: 1,
    loop: false,
    counter: false,
    wheelToZoom: true,
    preload: [1, 3],
    showHideAnimationType: "none",
    // The page is made inert instead, which leaves dialogs usable.
    trapFocus: false,
    returnFocus: false,
    bgClickAction: false,
    clickToCloseNonZoomable: false,
    imageClickAction: "zoom",
    secondaryZoomLevel: ({ fit }) => Math.max(1 / devicePixelRatio, 2 * fit),
    maxZoomLevel: ({ fit }) => Math.max(2, 4 * fit),
    paddingFn: panelPadding,
  }));
  viewer.addFilter("numItems", () => first + list.length);
  viewer.addFilter("itemData", (_, index) => list[index - first] ?? { html: " " });
  viewer.addFilter("placeholderSrc", (_, { data }) => data.msrc ?? false);
  const loadAgain = () => viewer.refreshSlideContent(viewer.currIndex);
  viewer.addFilter("contentErrorElement", (message) => {
    message.replaceChildren("This photo cannot be shown. ", Object.assign(document.createElement("button"), { textContent: "Try again", onclick: loadAgain }));
    return message;
  });

  // After the grid has grown, or thumbs have changed what comes next.
  function catchUp() {
    const [before, beforeFirst, fresh] = [list, first, slides()];
    const place = fresh.findIndex((slide) => slide.photo === viewer.currSlide?.data.photo);
    if (only || pswp !== viewer || place < 0 || place > viewer.currIndex) return;
    [list, first] = [fresh, viewer.currIndex - place];
    for (let index = Math.max(viewer.currIndex - AHEAD, 0); index <= viewer.currIndex + AHEAD; index++) {
      if (list[index - first]?.photo !== before[index - beforeFirst]?.photo) viewer.refreshSlideContent(index);
    }
    for (const [arrow, isEnd] of [["next", place === list.length - 1], ["prev", !place]]) viewer.element.querySelector(`.pswp__button--arrow--${arrow}`).disabled = isEnd;
  }

  async function growIfNear() {
    if (only || growing) return;
    const place = viewer.currIndex - first;
    growing = true;
    try {
      if (place >= list.length - AHEAD) await source.later();
      if (place < AHEAD) await source.earlier();
    } finally {
      growing = false;
    }
    catchUp();
  }

  const watcher = new MutationObserver((changes) => changes.some(({ target }) => target.matches("ul.grid")) && catchUp());
  viewer.on("change", () => {
    if (viewer.currIndex < first) return viewer.goTo(first);
    history.replaceState(history.state, "", `#photo=${viewer.currSlide.data.photo}`);
    attempt(growIfNear, "viewer");
  });
  viewer.on("imageSizeChange", showFullDetail);
  viewer.on("afterInit", () => {
    for (const part of covered) part.inert = true;
    Object.assign(viewer.element, { ariaLabel: "Photo viewer", ariaModal: true }).focus();
    watcher.observe(document.querySelector("main"), { childList: true, subtree: true });
  });
  let last;
  viewer.on("close", () => (last = viewer.currSlide?.data.tile));
  viewer.on("destroy", () => {
    pswp = null;
    watcher.disconnect();
    forget();
    for (const part of covered) part.inert = false;
    if (location.hash && history.state?.isAboveGrid) history.back();
    else if (location.hash) history.replaceState(history.state, "", location.pathname + location.search);
    if (!source.hasEarlier) scrollTo(0, top);
    const { top: seen = -1 } = last?.isConnected ? last.getBoundingClientRect() : {};
    (seen > 0 && seen < innerHeight ? last.querySelector(".open") : opener)?.focus({ preventScroll: true });
    dispatchEvent(new Event("viewer-closed"));
  });
  addTools(viewer);
  viewer.init();
}

function showFullDetail({ content, slide, width, height }) {
  const { full, pixels } = content.data;
  const isZoomed = slide?.isActive && slide.currZoomLevel > slide.zoomLevels.initial;
  if (!isZoomed || content.isFull || Math.min(...pixels) <= PREVIEW_SIDE || Math.min(width, height) * devicePixelRatio <= PREVIEW_SIDE) return;
  content.isFull = true;
  const picture = Object.assign(new Image(), { src: full });
  picture.decode().then(() => content.element && (content.element.src = full), () => (content.isFull = false));
}
