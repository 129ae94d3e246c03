// The viewer's buttons, keys and side panel.

import { API, attempt, call, fetchPage, say } from "./api.js";
import { ask } from "./ask.js";
import { boxOn } from "./boxes.js";
import { showMark } from "./marks.js";

const PANEL_WIDTH = 320;
const BAR = 56;
const SLIDE_MS = 4000;
const wide = matchMedia("(width > 900px)");
// On a phone it would cover the picture, so there it starts closed.
let isPanelOpen = wide.matches && localStorage.getItem("viewer panel") !== "closed";

export const panelPadding = () => ({ top: 0, left: 0, bottom: wide.matches ? BAR : 2 * BAR - 16, right: isPanelOpen && wide.matches ? PANEL_WIDTH : 0 });

export function addTools(viewer) {
  const tools = document.getElementById("viewer-tools").content.firstElementChild.cloneNode(true);
  const one = (selector) => tools.querySelector(selector);
  const [panel, frame] = [one("aside"), one(".frame")];
  const photo = () => viewer.currSlide.data.photo;
  // The grid's own button, which knows what a thumb does.
  const inTile = (key) => document.querySelector(`#results [data-photo="${photo()}"] [data-key=${key}]`);
  const hasMarks = () => document.querySelector(`.tile [data-for="${photo()}"]`);
  const searchBox = () => box.get() && attempt(() => ask([["box", JSON.stringify({ photo: photo(), ...box.get() })]]));
  const box = boxOn(frame, searchBox);
  let known = Promise.resolve();
  let show;

  function showThumbs() {
    for (const button of tools.querySelectorAll("[data-thumb]")) {
      const own = inTile(button.dataset.key);
      Object.assign(button, { hidden: !own, ariaPressed: own?.ariaPressed ?? false });
    }
  }

  async function showKnown() {
    const asked = photo();
    const fresh = (await fetchPage(`/photos/${asked}/panel/`)).querySelector(".known");
    if (viewer.isDestroying || asked !== photo()) return;
    panel.replaceChildren(fresh);
    // A tile's own buttons are the later word, since one may have been pressed meanwhile.
    if (!hasMarks()) for (const kind of ["pick", "favourite"]) showMark(kind, asked, fresh.hasAttribute(`data-is-${kind}`));
    one(".stars").hidden = !("editable" in fresh.dataset);
    for (const star of tools.querySelectorAll("[data-stars]")) star.ariaPressed = Number(fresh.dataset.rating) >= Number(star.dataset.stars);
  }

  function showPanel() {
    panel.hidden = !isPanelOpen;
    one("[data-does=panel]").ariaPressed = isPanelOpen;
    viewer.element.classList.toggle("with-panel", isPanelOpen);
  }

  function play(isOn) {
    clearInterval(show);
    one("[data-does=play]").ariaPressed = isOn;
    viewer.element.classList.toggle("playing", isOn);
    if (isOn) show = setInterval(() => (viewer.currIndex < viewer.getNumItems() - 1 ? viewer.next() : play(false)), SLIDE_MS);
  }

  function draw(isOn) {
    one("[data-does=box]").ariaPressed = isOn;
    frame.hidden = !isOn;
    box.show(null);
    if (!isOn) return;
    play(false);
    if (isPanelOpen && !wide.matches) ACTIONS.panel();
    viewer.zoomTo(viewer.currSlide.zoomLevels.initial, undefined, 0);
    const { left, top, width, height } = viewer.currSlide.container.lastElementChild.getBoundingClientRect();
    Object.assign(frame.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    say(`Drag a box round what to look for.${wide.matches ? " Or move one with the arrows, size it with Shift, and press Enter." : ""}`);
  }

  async function rate(rating) {
    const rated = photo();
    await call("PATCH", `${API}photos/${rated}/`, { rating });
    if (!viewer.isDestroying && rated === photo()) await showKnown();
  }

  const ACTIONS = {
    thumb: ({ dataset }) => (inTile(dataset.key).click(), showThumbs()),
    similar: () => (inTile("m") ? inTile("m").click() : ask([["examples", photo()]])),
    box: () => draw(frame.hidden),
    play: (button) => play(button.ariaPressed !== "true"),
    // The star that it has already takes the rating away.
    rate: ({ dataset: { stars } }) => rate(stars === panel.firstElementChild?.dataset.rating ? 0 : Number(stars)),
    panel() {
      isPanelOpen = !isPanelOpen;
      if (wide.matches) localStorage.setItem("viewer panel", isPanelOpen ? "open" : "closed");
      showPanel();
      viewer.updateSize(true);
    },
  };

  tools.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("[data-does]");
    // After a click with a pointer, Space is for the slideshow and not for that button again.
    if (detail && target.closest("button")) viewer.element.focus();
    if (button) attempt(() => ACTIONS[button.dataset.does](button));
  });
  panel.addEventListener("wheel", (event) => event.stopPropagation()); // It scrolls, and does not zoom.

  viewer.on("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey, target } = event.originalEvent;
    if (document.querySelector("dialog:modal")) return event.preventDefault();
    if (ctrlKey || metaKey || altKey || (key === " " && target.matches("button"))) return;
    const digit = /^[0-5]$/.test(key) && !one(".stars").hidden;
    const keyed = `[data-key="${CSS.escape(key.toLowerCase())}"]:not([hidden])`;
    const control = one(keyed) ?? document.querySelector(`#tray ${keyed}`);
    if (!frame.hidden && key === "Escape") draw(false);
    else if (!frame.hidden && key === "Enter") searchBox();
    else if (!frame.hidden && box.nudge(event.originalEvent));
    else if (digit) attempt(() => rate(Number(key)));
    else if (control?.matches("[data-mark]") && !hasMarks()) known.then(() => control.click());
    else if (control) control.click();
    else return;
    event.preventDefault();
    event.originalEvent.preventDefault();
  });
  viewer.on("firstUpdate", () => {
    viewer.element.append(tools);
    showPanel();
  });
  viewer.on("change", () => {
    if (!photo()) return;
    for (const button of tools.querySelectorAll("[data-mark]")) {
      const own = document.querySelector(`.tile [data-mark=${button.dataset.mark}][data-for="${photo()}"]`);
      button.dataset.for = photo();
      button.ariaChecked = own?.ariaChecked ?? false;
    }
    one("[data-key=o]").href = viewer.currSlide.data.tile?.querySelector("[data-views]").getAttribute("href") ?? `/photos/${photo()}/`;
    draw(false);
    showThumbs();
    known = attempt(showKnown, "panel");
  });
  const thumbs = new MutationObserver(showThumbs);
  if (document.getElementById("results")) thumbs.observe(document.getElementById("results"), { subtree: true, attributeFilter: ["aria-pressed"] });
  viewer.on("close", () => (clearInterval(show), thumbs.disconnect()));
}
