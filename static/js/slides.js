// The photos that the viewer steps through: a grid's, in its order, and on past its loaded ends.

import { API, call, fetchPage } from "./api.js";
import { grow } from "./scrolling.js";

// Tiles of the pages after this one, where a grid has pages.
let beyond = [];
let nextPage;

function slideOf(photo, width, height, version, more) {
  const url = (kind) => `${API}photos/${photo}/${kind}/${version}`;
  // The viewer never enlarges a picture, so a small one says that it is larger.
  const scale = Math.max(1, Math.min(screen.width / width, screen.height / height));
  return { photo, src: url("preview"), msrc: url("thumbnail"), full: url("full"), pixels: [width, height], width: width * scale, height: height * scale, ...more };
}

function ofTile(tile) {
  const picture = tile.querySelector("img");
  const version = `?${picture.getAttribute("src").split("?")[1]}`;
  return slideOf(Number(tile.dataset.photo), ...tile.dataset.size.split(" ").map(Number), version, { tile, alt: picture.alt });
}

const tilesIn = (page) => [...page.querySelectorAll(".tile:not([hidden]):has([data-views])")];

export const slides = () => [...new Map([...tilesIn(document), ...beyond].map((tile) => [tile.dataset.photo, tile])).values()].map(ofTile);

// For a photo that the grid does not have.
export async function lone(photo) {
  const { width, height, sha256, filename } = await call("GET", `${API}photos/${photo}/`);
  return slideOf(photo, width, height, `?v=${sha256.slice(0, 8)}`, { alt: filename });
}

export function forget() {
  [beyond, nextPage] = [[], undefined];
}

// A page whose grid grows in its own way replaces these.
export const source = {
  hasEarlier: false,
  earlier: async () => {},
  async later() {
    const more = document.querySelector(".more:not([hidden], .htmx-request)");
    if (more) return grow(more);
    const link = nextPage === undefined ? document.querySelector("main a[data-next-page]") : nextPage;
    if (!link) return;
    const page = await fetchPage(link.getAttribute("href"));
    beyond.push(...tilesIn(page));
    nextPage = page.querySelector("main a[data-next-page]");
  },
};
