// Forms that call the API.
//
// data-api      the method and URL, in which {name} is a field's value
// data-confirm  a question to ask first
// data-then     a URL to go to, in which {name} is from the reply, or #element to refresh
// data-say      a message to show; without it or data-then, the page reloads
// data-reveal   a field of the reply to show once
//
// A field with data-if-changed is sent only if it was edited. A list with data-differences is sent
// as add_NAME and remove_NAME. So neither undoes what someone else has saved meanwhile.

import { API, call, on, refresh, say } from "./api.js";
import { selectedIds } from "./selection.js";

const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);

// An item that holds a comma is quoted, as in CSV or with a phone's curly quotes.
export function splitList(text) {
  const items = [...text.matchAll(/\s*(?:"((?:[^"]|"")*)"|[“„]([^“”,]*,[^“”]*)[”“]|([^,]*))\s*(?:,|$)/g)];
  return items.map(([, quoted, curly, bare]) => (quoted?.replaceAll('""', '"') ?? curly ?? bare).trim()).filter(Boolean);
}

export const joinList = (items) => items.map((item) => (/,|^["“„]/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join(", ");

const without = (text, other) => splitList(text).filter((item) => !splitList(other).includes(item));

function valuesOf(form, submitter) {
  const values = {};
  for (const field of form.elements) {
    const { name, type, value, checked, dataset } = field;
    if (!name || (type === "submit" && field !== submitter) || (type === "radio" && !checked)) continue;
    if ("ifChanged" in dataset && value === field.defaultValue) continue;
    if ("differences" in dataset) {
      values[`add_${name}`] = without(value, field.defaultValue);
      values[`remove_${name}`] = without(field.defaultValue, value);
    } else if (type !== "checkbox") values[name] = "list" in dataset ? splitList(value) : value;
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
  // What an earlier request revealed may be void now, and must not pass for this one's.
  const label = document.getElementById("revealed");
  if (label) Object.assign(label, { hidden: true }).control.value = "";
  await createChosenAlbum(form);
  const values = valuesOf(form, submitter);
  const [method, url] = options.api.split(" ");
  const reply = await call(method, fill(url, values), form.querySelector("[type=file]") ? new FormData(form) : values);
  if (options.reveal) {
    label.querySelector("[data-revealed-for]")?.replaceChildren(reply.username);
    label.hidden = false;
    label.control.value = reply[options.reveal];
    label.control.select();
  }
  if (options.say || options.then?.startsWith("#")) form.reset();
  if (options.say) say(fill(options.say, reply));
  if (options.then?.startsWith("#")) await refresh(options.then);
  else if (options.then) location.assign(fill(options.then, reply));
  else if (!options.say) location.reload();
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
