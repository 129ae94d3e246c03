// What every page has.

import "./ask.js";
import "./completions.js";
import "./forms.js";
import "./keys.js";
import "./marks.js";
import "./scrolling.js";
import "./sharpening.js";
import "./viewing.js";
import { failure, on, report } from "./api.js";

on("click", "[data-open]", (button) => {
  const dialog = document.getElementById(button.dataset.open);
  for (const [name, value] of Object.entries(button.dataset)) {
    const field = dialog.querySelector(`[name="${name}"]`);
    if (field) field.value = value;
  }
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened"));
});

on("click", "[data-close]", (button) => button.closest("dialog").close());

// Cancel discards. This event does not bubble.
document.addEventListener("close", ({ target }) => target.querySelectorAll("form").forEach((form) => form.reset()), true);

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.querySelector("summary").contains(event.target)) menu.open = false;
  }
});

on("change", "form[data-auto]", (form) => (form.dataset.api ? form.requestSubmit() : form.submit()));

// What htmx fetches fails as any other request does. It only ever reads, so it can be repeated.
function failed(element, status) {
  report(failure(status), () => element.isConnected && window.htmx.ajax("GET", element.getAttribute("hx-get"), { source: element }), element);
}

on("htmx:sendError", "[hx-get]", (element) => failed(element, 0));
on("htmx:responseError", "[hx-get]", (element, { detail }) => failed(element, detail.xhr.status));
on("htmx:beforeSwap", "body", (_, { detail }) => {
  const { elt, path } = detail.requestConfig;
  if (new URL(detail.xhr.responseURL).pathname !== new URL(path, location).pathname) {
    detail.shouldSwap = false; // It was sent on to the sign-in page.
    failed(elt, 401);
  }
});
