// The search box: words, and an image that is chosen, dropped or pasted.

import { attempt, call, on } from "./api.js";
import { joinList, splitList } from "./forms.js";

export const form = document.getElementById("ask");

export async function ask(fields) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  document.body.style.cursor = "progress";
  const search = await call("POST", form.action, body).finally(() => (document.body.style.cursor = ""));
  location.assign(search.url);
}

// The filter dialog holds these as one text each.
const CONTROLS = { people: "people_list", tags: "tag_list" };

// The form's `fields`, with some that are `given` as the API has them.
export function together(fields, given) {
  for (const [name, value] of Object.entries(given)) {
    const control = fields.find(([each]) => each === CONTROLS[name]);
    if (control) control[1] = joinList([...new Set([...splitList(control[1]), ...value])]);
    else fields.push(...[value].flat().map((each) => [name, each]));
  }
  return fields;
}

const wordsOf = (text) => text.toLowerCase().split(/[\s"]+/).filter(Boolean);

// Words that were edited replace the last ones. Wholly new ones are added to them.
export function withAdditions() {
  const { value, defaultValue } = form.elements.q;
  const earlier = wordsOf(defaultValue.replace(form.elements.said?.value ?? "", ""));
  const isNew = wordsOf(value).length && !wordsOf(value).some((word) => earlier.includes(word));
  return [...(isNew ? [["q", defaultValue]] : []), ...new FormData(form)];
}

// On a page of results the form holds that search, which a new one takes only if asked to.
export function typed() {
  const adding = document.getElementById("adding");
  if (adding?.checked) return withAdditions();
  return !adding || document.getElementById("options").open ? [...new FormData(form)] : [["q", form.elements.q.value]];
}

function askWith(image) {
  // Words that are only left from the last search are not asked again.
  const { value, defaultValue } = form.elements.q;
  const isLeftOver = document.getElementById("adding")?.checked === false && value === defaultValue;
  return attempt(() => ask([...(isLeftOver ? [] : typed()), ["image", image]]));
}

on("submit", "#ask", (_, event) => {
  event.preventDefault();
  return ask(typed());
});

on("change", "#ask [type=file]", (input) => {
  const [image] = input.files;
  input.value = "";
  return image && askWith(image);
});

on("paste", "body", (_, { clipboardData }) => {
  const [image] = clipboardData.files;
  // Word and Excel copy a picture of the text along with it. A file manager gives the file's name.
  const text = clipboardData.getData("text/plain").trim();
  return image && (!text || text.endsWith(image.name)) && askWith(image);
});

// On a page that takes uploads, only the box itself takes a dropped example.
export const isUpload = (event) => Boolean(document.getElementById("upload")) && !event.target.closest?.("#ask");

let leaving;

on("dragover", "html", (_, event) => {
  if (!event.dataTransfer.types.includes("Files") || event.target.matches("[type=file]")) return;
  event.preventDefault();
  document.body.dataset.drop = isUpload(event) ? "Drop to add these photos" : "Drop to search by this image";
  document.body.classList.add("dropping");
  clearTimeout(leaving);
  leaving = setTimeout(() => document.body.classList.remove("dropping"), 400);
});

on("drop", "html", (_, event) => {
  if (!event.dataTransfer.files.length || event.target.matches("[type=file]")) return;
  event.preventDefault();
  return isUpload(event) || askWith(event.dataTransfer.files[0]);
});
