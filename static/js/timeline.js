// The timeline grows at both ends as it is scrolled, and a stretch that is far away gives up its tiles.

import { attempt, on, request } from "./api.js";
import { selectedTiles, show as showSelection } from "./selection.js";
import { source } from "./slides.js";

const byId = (id) => document.getElementById(id);
const [timeline, months, scrubber] = ["timeline", "month", "scrubber"].map(byId);
const slider = scrubber.querySelector("input");
const NEAR = 1500;
const asleep = new WeakMap();
const loading = new Map();
const stretches = () => [...timeline.children];
const barBottom = () => document.querySelector(".bar").getBoundingClientRect().bottom;
const isViewing = () => document.querySelector(".pswp");

async function fetchStretch(query) {
  const reply = await request("GET", `?${new URLSearchParams(query)}`, undefined, { Accept: "text/html, application/json", "HX-Request": "true" });
  return document.createRange().createContextualFragment(await reply.text()).firstElementChild;
}

// Selected tiles wait out of sight after a jump, until their stretch is fetched again.
const held = timeline.parentElement.appendChild(Object.assign(document.createElement("div"), { hidden: true }));

function handBack() {
  for (const tile of [...held.children]) {
    const [box, own] = [tile.querySelector(".pick"), timeline.querySelector(`[data-photo="${tile.dataset.photo}"] .pick`)];
    if (own) own.checked = box.checked;
    if (own || !box.checked) tile.remove();
  }
}

// What changes above the screen must not move what is on it.
function keepingPlace(change) {
  const anchor = stretches().find((stretch) => stretch.getBoundingClientRect().bottom > 0) ?? timeline.lastElementChild;
  const before = anchor.getBoundingClientRect().top;
  change();
  handBack();
  showSelection(); // which also folds stacks
  const shift = anchor.getBoundingClientRect().top - before;
  if (shift) scrollBy(0, shift);
  byId("newer").hidden = !timeline.firstElementChild.dataset.earlier;
}

function grow(end) {
  const edge = end === "earlier" ? timeline.firstElementChild : timeline.lastElementChild;
  const start = edge.dataset[end];
  if (start && !loading.has(start + end)) {
    const place = (stretch) => edge.isConnected && keepingPlace(() => edge[end === "earlier" ? "before" : "after"](stretch));
    loading.set(start + end, fetchStretch({ start, ...(end === "earlier" && { earlier: 1 }) }).then(place).finally(() => loading.delete(start + end)));
  }
  return loading.get(start + end);
}

function wake(stretch) {
  keepingPlace(() => {
    stretch.innerHTML = asleep.get(stretch);
    stretch.style.height = "";
    asleep.delete(stretch);
  });
}

function tend(isGoingUp) {
  if (isViewing()) return;
  for (const stretch of stretches()) {
    const { top, bottom, height } = stretch.getBoundingClientRect();
    const distance = Math.max(top - innerHeight, -bottom);
    if (distance < NEAR && asleep.has(stretch)) wake(stretch);
    else if (distance > 2 * NEAR && !asleep.has(stretch) && !stretch.querySelector(":checked, :focus")) {
      asleep.set(stretch, stretch.innerHTML);
      stretch.style.height = `${height}px`;
      stretch.replaceChildren();
    }
  }
  const { top, bottom } = timeline.getBoundingClientRect();
  if (bottom < innerHeight + NEAR) attempt(() => grow("following"), "following");
  // Only on the way up, so that a jump is one request.
  if (isGoingUp && top > -NEAR) attempt(() => grow("earlier"), "earlier");
}

const dayAtTop = () => [...timeline.querySelectorAll(".day")].find((day) => day.getBoundingClientRect().bottom > barBottom() + 20);

function showMonth(place) {
  slider.value = months.selectedIndex = place;
  slider.ariaValueText = scrubber.querySelector("output").value = months.options[place].dataset.name;
  scrubber.style.setProperty("--at", place / (Number(slider.max) || 1));
}

function showMonthOf({ dataset: { start } }) {
  const month = start.startsWith("0001") ? "undated" : start.slice(0, 7);
  showMonth(Math.max([...months.options].findIndex(({ value }) => value === month), 0));
}

// Back after a jump goes to where it was made from.
let shownQuery = location.search;
addEventListener("popstate", () => location.search !== shownQuery && location.reload());

function remember() {
  const day = !isViewing() && dayAtTop();
  if (!day) return;
  if (!slider.matches(":active")) showMonthOf(day);
  const isAtStart = day === timeline.querySelector(".day") && !timeline.firstElementChild.dataset.earlier;
  history.replaceState({ top: day.getBoundingClientRect().top }, "", isAtStart ? location.pathname : `?start=${day.dataset.start}`);
  shownQuery = location.search;
}

let lastScroll;

function scrollToFirstDay(top) {
  const wanted = top ?? barBottom() + (timeline.querySelector(".stretch > :first-child").matches("h2") ? 56 : 8);
  scrollBy(0, timeline.querySelector(".day").getBoundingClientRect().top - wanted);
  lastScroll = scrollY;
}

let latestJump;

async function jump(place) {
  showMonth(place);
  const turn = (latestJump = {});
  const start = months.value;
  const stretch = await fetchStretch({ start }).catch((error) => (showMonthOf(dayAtTop()), Promise.reject(error)));
  if (turn !== latestJump) return;
  held.append(...selectedTiles().map((tile) => Object.assign(tile, { hidden: true })));
  timeline.replaceChildren(stretch);
  keepingPlace(() => {});
  scrollToFirstDay();
  history.pushState(null, "", `?start=${start}`);
  shownQuery = location.search;
  tend(false);
}

let frame;
let pause;
addEventListener(
  "scroll",
  () => {
    frame ||= requestAnimationFrame(() => {
      if (scrollY !== lastScroll) {
        tend(scrollY < lastScroll);
        clearTimeout(pause);
        pause = setTimeout(remember, 200);
      }
      [frame, lastScroll] = [0, scrollY];
    });
  },
  { passive: true },
);
addEventListener("viewer-closed", () => tend(false));
addEventListener("resize", () => tend(false));
const tryJump = (place) => attempt(() => jump(place), "jump");
on("change", "#month", () => tryJump(months.selectedIndex));
on("input", "#scrubber input", () => showMonth(slider.valueAsNumber));
on("change", "#scrubber input", () => tryJump(slider.valueAsNumber));
on("click", "#newer", () => grow("earlier"));

// A day can reach into stretches that are asleep, or not yet fetched.
on("click", "[data-select-day]", async (button) => {
  const { day } = button.closest(".day").dataset;
  const sections = () => [...timeline.querySelectorAll(`[data-day="${day}"]`)];
  const boxes = () => sections().flatMap((section) => [...section.querySelectorAll(".pick")]);
  const isOn = boxes().some((box) => !box.checked);
  const tick = () => boxes().forEach((box) => (box.checked = isOn));
  for (const [end, section, side] of [["earlier", 0, "previousElementSibling"], ["following", -1, "nextElementSibling"]]) {
    for (let outer; (tick(), (outer = sections().at(section))) && !outer[side]; ) {
      const beside = outer.parentElement[side];
      if (asleep.has(beside)) wake(beside);
      else if (!beside && outer.parentElement.dataset[end]) await grow(end);
      else break;
    }
  }
  showSelection();
});

// The viewer goes on through the stretches beside those that are awake.
for (const [name, end, outer, side] of [["earlier", "earlier", 0, "previousElementSibling"], ["later", "following", -1, "nextElementSibling"]]) {
  source[name] = async () => {
    const photo = timeline.querySelector(`[data-photo="${location.hash.split("=")[1]}"]`);
    const beside = (photo?.closest(".stretch") ?? stretches().at(outer))[side];
    if (!beside) await grow(end);
    else if (asleep.has(beside)) wake(beside);
  };
}
source.hasEarlier = true;

// Each year has the share of the rail that its months have, and a label if that is room enough.
const yearOf = [...months.options].map(({ value }) => (value === "undated" ? "No date" : value.slice(0, 4)));
const labelled = [];
const sizeOf = (year) => yearOf.lastIndexOf(year) - yearOf.indexOf(year);
for (const year of [...new Set(yearOf)].sort((one, other) => sizeOf(other) - sizeOf(one))) {
  const at = yearOf.indexOf(year) / (Number(slider.max) || 1);
  if (labelled.some((other) => Math.abs(at - other) < 0.035)) continue;
  labelled.push(at);
  Object.assign(scrubber.firstElementChild.appendChild(document.createElement("span")), { textContent: year }).style.setProperty("--at", at);
}
scrubber.hidden = months.options.length < 2;

keepingPlace(() => {});
lastScroll = scrollY;
if (location.search.includes("start=") || history.state?.top) scrollToFirstDay(history.state?.top);
showMonthOf(timeline.querySelector(".day"));
// "Show that day" names the photo that it came from.
const origin = timeline.querySelector(`[data-photo="${Number(new URLSearchParams(location.search).get("from"))}"] .open`);
origin?.scrollIntoView({ block: "nearest" });
origin?.focus({ focusVisible: true });
tend(false);
