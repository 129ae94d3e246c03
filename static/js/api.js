// Requests to the server, and telling the user how they went.

export const API = "/api/v1/";

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(method, url, body, accept = "application/json") {
  const headers = { Accept: accept, "X-CSRFToken": document.querySelector("[name=csrf-token]").content };
  if (body?.constructor === Object) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const reply = await fetch(url, { method, headers, body }).catch(() => {
    throw new RequestError("The server cannot be reached.", 0);
  });
  if (reply.status === 401 || reply.redirected) throw new RequestError("You have been signed out. Reload the page.", 401);
  if (!reply.ok) {
    const problems = await reply.json().catch(() => `The server answered ${reply.status}.`);
    throw new RequestError(sentences(problems).join(" "), reply.status);
  }
  return reply;
}

export async function call(method, url, body) {
  const reply = await request(method, url, body);
  return reply.status === 204 ? {} : reply.json();
}

export async function fetchPage(url, body) {
  const reply = await request(body ? "POST" : "GET", url, body, "text/html, application/json");
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

// Replace one element with how the server would draw it now.
export async function refresh(selector) {
  const fresh = (await fetchPage(location.href)).querySelector(selector);
  document.querySelector(selector).replaceWith(fresh);
  window.htmx.process(fresh);
  document.dispatchEvent(new Event("selection-stale"));
}

function sentences(problems) {
  return typeof problems === "string" ? [problems] : Object.values(problems).flatMap(sentences);
}

let fading;

export function say(message) {
  // An open dialog covers the page, so the message goes inside it.
  const toast = document.getElementById("toast");
  (document.querySelector("dialog:modal") ?? document.body).append(toast);
  toast.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), 4000 + 40 * message.length);
}

export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const target = event.target.closest?.(selector);
    try {
      if (target) await handle(target, event);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      say(error.message);
    }
  });
}
