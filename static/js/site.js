// What every page has.

import "./ask.js";
import "./forms.js";
import "./keys.js";
import { on, say } from "./api.js";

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

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.querySelector("summary").contains(event.target)) menu.open = false;
  }
});

on("change", "form[data-auto]", (form) => form.submit());
on("htmx:sendError", "body", () => say("The server cannot be reached."));
