// Forms that call the API.
//
// data-api      the method and URL, in which {name} is a field's value
// data-confirm  a question to ask first
// data-then     a URL to go to, in which {name} is from the reply, or #element to refresh
// data-say      a message to show; without it or data-then, the page reloads
// data-done     a message to show after that reload
// data-reveal   a field of the reply to show once
//
// A field with data-if-changed is sent only if it was edited. A list with data-differences is sent
// as add_NAME and remove_NAME. So neither undoes what someone else has saved meanwhile. A field with
// data-relative would count twice if it were sent twice, so no retry is offered.

import { RequestError, attempt, begin, call, on, refresh, renewToken, say, sentences } from "./api.js";
import { select, selectedIds } from "./selection.js";

// Forms with text typed since they were last sent, and ordinary forms that are about to be sent.
const unsaved = new Set();
const cleared = new Set();

const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);

// An item that holds a comma is quoted, as in CSV or with a phone's curly quotes.
export function splitList(text) {
  const items = [...text.matchAll(/\s*(?:"((?:[^"]|"")*)"|[“„]([^“”,]*,[^“”]*)[”“]|([^,]*))\s*(?:,|$)/g)];
  return items.map(([, quoted, curly, bare]) => (quoted?.replaceAll('""', '"') ?? curly ?? bare).trim()).filter(Boolean);
}

export const joinList = (items) => items.map((item) => (/,|^["“„]/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join(", ");

const without = (text, other) => splitList(text).filter((item) => !splitList(other).includes(item));

const initial = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0]).value;

function valuesOf(form, submitter) {
  const values = {};
  for (const field of form.elements) {
    const { name, type, value, checked, dataset } = field;
    if (!name || (type === "submit" && field !== submitter) || (type === "radio" && !checked)) continue;
    if (("ifChanged" in dataset && value === initial(field)) || ("albumChoice" in dataset && !value)) continue;
    if ("orPlaceholder" in dataset) values[name] = value.trim() || field.placeholder;
    else if ("differences" in dataset) {
      values[`add_${name}`] = without(value, field.defaultValue);
      values[`remove_${name}`] = without(field.defaultValue, value);
    } else if (type !== "checkbox") values[name] = "list" in dataset ? splitList(value) : value;
    else if (!field.hasAttribute("value")) values[name] = checked;
    else values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
  }
  // It can name a field for the one selected photo.
  if (form.dataset.selection) return { ...values, [form.dataset.selection]: selectedIds()[0] };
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

// An error names a field as the form does.
function relabel(error, form) {
  const named = Object.entries(error.problems ?? {}).map(([name, problem]) => {
    const label = form.elements[name.replace(/^(add|remove)_/, "")]?.labels?.[0]?.firstChild.textContent.split(",")[0].trim();
    return `${label ? `${label}: ` : ""}${sentences(problem).join(" ")}`;
  });
  const isRelative = [...form.querySelectorAll("[data-relative]")].some((field) => field.value);
  if (isRelative && (error.status === 0 || error.status >= 500)) {
    throw new RequestError(`${error.message} The change may have been made all the same, so look at a photo before you repeat it.`, 400);
  }
  if (named.length) error.message = named.join(" ");
  throw error;
}

async function send(form, submitter, options) {
  // What an earlier request revealed may be void now, and must not pass for this one's.
  const label = document.getElementById("revealed");
  if (label) Object.assign(label, { hidden: true }).control.value = "";
  const values = valuesOf(form, submitter);
  const [method, url] = options.api.split(" ");
  const reply = await call(method, fill(url, values), form.querySelector("[type=file]") ? new FormData(form) : values).catch((error) => relabel(error, form));
  unsaved.delete(form);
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
  else if (!options.say) {
    sessionStorage.setItem("done", options.done ?? "");
    select("none");
    location.reload();
  }
}

on("submit", "form", async (form, event) => {
  const button = event.submitter ?? form.querySelector("button");
  const options = { ...form.dataset, ...button?.dataset };
  if (options.api) {
    event.preventDefault();
    if (options.confirm && !(await confirmed(options.confirm, button.textContent.trim() || button.ariaLabel))) return;
    await attempt(() => {
      button.disabled = true;
      return send(form, button, options).finally(() => (button.disabled = false));
    }, form);
  } else if (form.method === "post" && form.id !== "ask" && !cleared.delete(form)) {
    // If the browser's own request failed, it would take the page and its selection along.
    event.preventDefault();
    if ("selection" in form.dataset) await (await begin("POST", form.action, new URLSearchParams(new FormData(form, event.submitter)), { Accept: "*/*" })).body.cancel();
    else await renewToken();
    cleared.add(form);
    form.requestSubmit(event.submitter);
  }
});

on("input", "form[data-api] :is(input:not([type]), textarea)", (field) => unsaved.add(field.form));

addEventListener("beforeunload", (event) => {
  const isEdited = (field) => field.matches("input:not([type]), textarea") && field.value !== field.defaultValue;
  if ([...unsaved].some((form) => form.isConnected && [...form.elements].some(isEdited))) event.preventDefault();
});

if (sessionStorage.getItem("done")) say(sessionStorage.getItem("done"));
sessionStorage.removeItem("done");

// A download is an ordinary form, so that the browser streams it to the disk.
on("formdata", "form[data-selection]", (_, event) => selectedIds().forEach((id) => event.formData.append("photos", id)));

// Two albums of one name cannot be told apart.
on("input", ".new-album input", (input) => {
  const isTaken = [...input.form.querySelector("[data-album-choice]").options].some(({ value, text }) => value && text === input.value.trim());
  input.setCustomValidity(isTaken ? "There is an album of that name. Choose it above, or give another name." : "");
});
on("change", "[data-album-choice]", ({ form }) => form.querySelector(".new-album input")?.setCustomValidity(""));
