// Sends dropped or chosen files in batches, leaving out those that have already arrived.

import { API, RequestError, call, on } from "./api.js";
import { isUpload } from "./ask.js";

const BATCH_FILES = 25;
const BATCH_BYTES = 32 * 2 ** 20;
const OFFER_FILES = 1000;
const SENDERS = 2;
const TRIES = 4;

const panel = document.getElementById("upload");
const part = (name) => panel.querySelector(`[data-${name}]`);
const failure = panel.querySelector(".error");
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const number = (value) => value.toLocaleString("en");
const job = { album: panel.dataset.album, report: null, waiting: [], total: 0, sent: 0, known: 0, unreadable: [], running: false };

async function* filesIn(entry) {
  try {
    if (entry.isFile) return yield { path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) };
    const reader = entry.createReader();
    // A reader gives at most a hundred entries at a time.
    for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length; ) {
      for (const inner of entries) yield* filesIn(inner);
    }
  } catch {
    job.unreadable.push(entry.fullPath.slice(1));
  }
}

// Dropping a folder again finds its album, so that an interrupted upload carries on.
async function albumFor(path) {
  const name = path.includes("/") ? path.split("/")[0].slice(0, 200).trim() : "Uploads";
  const me = await call("GET", `${API}users/me/`);
  for (let url = `${API}albums/`; url; ) {
    const page = await call("GET", url);
    for (const album of page.results.filter((each) => each.name === name && each.owner === me.username)) {
      // Never into a shared album by a chance likeness of names.
      if (!(await call("GET", `${API}albums/${album.id}/shares/`)).results.length) return album.id;
    }
    url = page.next;
  }
  return (await call("POST", `${API}albums/`, { name })).id;
}

async function leaveOutArrived() {
  const fresh = job.waiting.filter((item) => !item.offered);
  for (let start = 0; start < fresh.length; start += OFFER_FILES) {
    const items = fresh.slice(start, start + OFFER_FILES);
    const files = items.map(({ path, file }) => ({ path, size: file.size, modified: String(file.lastModified) }));
    const { arrived } = await call("POST", `${API}imports/${job.report}/offer/`, { files });
    items.forEach((item, index) => Object.assign(item, { offered: true, arrived: arrived[index] }));
    job.known += arrived.filter(Boolean).length;
  }
  job.waiting = job.waiting.filter((item) => !item.arrived);
}

function nextBatch() {
  let bytes = 0;
  const end = job.waiting.findIndex(({ file }, index) => (bytes += file.size) > BATCH_BYTES || index === BATCH_FILES);
  return job.waiting.splice(0, end < 0 ? job.waiting.length : Math.max(end, 1));
}

// One file that has vanished or is locked would fail its whole request.
async function readable(batch) {
  const checks = await Promise.allSettled(batch.map(({ file }) => file.slice(0, 1).arrayBuffer()));
  job.unreadable.push(...batch.filter((_, index) => checks[index].reason).map((item) => item.path));
  return batch.filter((_, index) => !checks[index].reason);
}

async function send(batch) {
  const body = new FormData();
  body.append("report", job.report);
  for (const { path, file } of batch) {
    body.append("files", file, path);
    body.append("modified", file.lastModified);
  }
  for (let attempt = 1; batch.length; attempt++) {
    try {
      return await call("POST", `${API}albums/${job.album}/photos/`, body);
    } catch (error) {
      if (error.status === 413) return job.unreadable.push(...batch.map((item) => `${item.path} (too large)`));
      if (attempt === TRIES || ![0, 429, 502, 503, 504].includes(error.status)) {
        job.waiting.unshift(...batch);
        throw error;
      }
      await pause(attempt);
    }
  }
}

async function sendAll() {
  while (job.waiting.length) {
    const batch = nextBatch();
    await send(await readable(batch));
    job.sent += batch.length;
    await showProgress();
  }
}

async function showProgress() {
  const done = job.sent + job.known;
  part("sent").textContent = `Uploaded ${number(done)} of ${number(job.total)} files`;
  Object.assign(part("sent-bar"), { max: job.total, value: done });
  const { counts } = await call("GET", `${API}albums/${job.album}/`);
  part("indexed").textContent = `${number(counts.ready)} of ${number(counts.total)} photos searchable`;
  Object.assign(part("indexed-bar"), { max: counts.total || 1, value: counts.ready });
}

function stopWith(message) {
  failure.firstElementChild.textContent = message;
  failure.hidden = false;
}

async function run(items = []) {
  job.waiting = job.waiting.concat(items);
  job.total += items.length;
  if (job.running || !job.total) return;
  job.running = failure.hidden = true;
  panel.querySelector(".uploading").hidden = false;
  try {
    job.album ||= await albumFor(job.waiting[0].path);
    job.report ??= (await call("POST", `${API}imports/`, { album: job.album })).id;
    while (job.waiting.length) {
      await leaveOutArrived();
      await showProgress();
      const senders = await Promise.allSettled(Array.from({ length: SENDERS }, sendAll));
      for (const { reason } of senders) if (reason) throw reason;
    }
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return stopWith(`${error.message} ${number(job.waiting.length)} files are still to be sent.`);
  } finally {
    job.running = false;
  }
  part("retry").textContent = job.unreadable.length ? "Go to the album" : "Try again";
  if (job.unreadable.length) stopWith(`These could not be sent: ${job.unreadable.splice(0).join(", ")}.`);
  else location.assign(`${panel.dataset.albums}${job.album}/?report=${job.report}&known=${job.known}`);
}

on("click", "[data-pick]", (button) => document.getElementById(button.dataset.pick).click());
on("click", "[data-retry]", () => run());
on("change", "#upload [type=file]", ({ files }) => run([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }))));

on("drop", "html", async (_, event) => {
  if (!isUpload(event)) return;
  // The drop's data is gone after the first await.
  const dropped = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const items = [];
  for (const [entry, file] of dropped) {
    if (entry) for await (const item of filesIn(entry)) items.push(item);
    else if (file) items.push({ path: file.name, file });
  }
  await run(items);
});

addEventListener("beforeunload", (event) => job.running && event.preventDefault());
