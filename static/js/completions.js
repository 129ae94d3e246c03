// While typing in the search box: the library's own people, places, tags and albums.

import { API, attempt, call } from "./api.js";
import { ask, form, together, typed } from "./ask.js";

const box = form.elements.q;
const list = document.getElementById("completions");
const PAUSE_MS = 80;
let offered = [];
let chosen = -1;
let latest = 0;

function show(suggestions) {
  offered = suggestions;
  list.replaceChildren(...offered.map(option));
  list.hidden = !offered.length;
  box.ariaExpanded = !list.hidden;
  choose(-1);
}

function close() {
  latest++;
  show([]);
}

function option({ kind, label, count }, number) {
  const item = Object.assign(document.createElement("li"), { id: `completion-${number}`, role: "option" });
  item.appendChild(document.createElement("span")).textContent = label;
  item.appendChild(document.createElement("small")).textContent = `${kind} · ${count.toLocaleString("en")}`;
  item.addEventListener("click", () => take(number));
  return item;
}

function choose(number) {
  chosen = number;
  [...list.children].forEach((item, each) => (item.ariaSelected = each === chosen));
  if (chosen < 0) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", `completion-${chosen}`);
}

function take(number) {
  const { q, ...given } = offered[number].query;
  const fields = typed();
  fields.findLast(([name]) => name === "q")[1] = q;
  close();
  return attempt(() => ask(together(fields, given)));
}

box.addEventListener("input", () => {
  const turn = ++latest;
  choose(-1);
  setTimeout(async () => {
    if (turn !== latest) return;
    // Searching works without them, so a failure is not worth a message.
    const { results } = await call("GET", `${API}suggestions/?${new URLSearchParams({ q: box.value })}`).catch(() => ({ results: [] }));
    if (turn === latest) show(results);
  }, PAUSE_MS);
});

box.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  // The box itself is one of the stops.
  if (step) choose(((chosen + 1 + step + offered.length + 1) % (offered.length + 1)) - 1);
  else if (event.key === "Escape") close();
  else if (event.key === "Enter" && chosen >= 0) take(chosen);
  else return;
  event.preventDefault();
});

// So that the box keeps the focus through a click on the list.
list.addEventListener("mousedown", (event) => event.preventDefault());
box.addEventListener("blur", close);
form.addEventListener("submit", close);
