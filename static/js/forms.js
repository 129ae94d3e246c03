// Forms that call the API.
//
// data-api      the method and URL, in which {name} is a field's value
// data-confirm  a question to ask first
// data-then     a URL to go to, in which {name} is from the reply, or #element to refresh
// data-say      a message to show in place of either; without any, the page reloads
// data-reveal   a field of the reply to show once

import { API, call, on, refresh, say } from "./api.js";
import { selectedIds } from "./selection.js";

const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const splitList = (text) => text.split(",").map((item) => item.trim()).filter(Boolean);

function valuesOf(form, submitter) {
  const values = {};
  for (const field of form.elements) {
    const { name, type, value, checked, dataset } = field;
    if (!name || (type === "submit" && field !== submitter) || (type === "radio" && !checked)) continue;
    if ("ifChanged" in dataset && value === field.defaultValue) continue;
    if (type !== "checkbox") values[name] = "list" in dataset ? splitList(value) : value;
    else if (!field.hasAttribute("value")) values[name] = checked;
    else values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
  }
  return "selection" in form.dataset ? { ...values, photos: selectedIds() } : values;
}

function confirmed(question, answer) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

async function createChosenAlbum(form) {
  const choice = form.querySelector("[data-album-choice]");
  if (choice && !choice.value) {
    const field = form.querySelector("[data-album-name]");
    const album = await call("POST", `${API}albums/`, { name: field.value.trim() || field.placeholder });
    choice.add(new Option(album.name, album.id, true, true));
  }
}

async function send(form, submitter, options) {
  await createChosenAlbum(form);
  const values = valuesOf(form, submitter);
  const [method, url] = options.api.split(" ");
  const reply = await call(method, fill(url, values), form.querySelector("[type=file]") ? new FormData(form) : values);
  if (options.reveal) {
    const label = document.getElementById("revealed");
    label.hidden = false;
    label.control.value = reply[options.reveal];
    label.control.select();
  }
  if (options.say || options.then?.startsWith("#")) form.reset();
  if (options.say) say(fill(options.say, reply));
  else if (!options.then) location.reload();
  else if (options.then.startsWith("#")) await refresh(options.then);
  else location.assign(fill(options.then, reply));
}

on("submit", "form", async (form, event) => {
  const button = event.submitter ?? form.querySelector("button");
  const options = { ...form.dataset, ...button?.dataset };
  if (options.api) {
    event.preventDefault();
    if (options.confirm && !(await confirmed(options.confirm, button.textContent.trim() || button.ariaLabel))) return;
    button.disabled = true;
    await send(form, button, options).finally(() => (button.disabled = false));
  }
});

// A download is an ordinary form, so that the browser streams it to the disk.
on("formdata", "form[data-selection]", (_, event) => selectedIds().forEach((id) => event.formData.append("photos", id)));
