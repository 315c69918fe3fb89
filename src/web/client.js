// Calls to the daemon. Paths are taken from the page's own, so that it also works under a proxy's prefix.
import { html } from "./dom.js";

const TOKEN_KEY = "perceptd-token";
let signingIn = null;

export function token() {
  return sessionStorage.getItem(TOKEN_KEY);
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN_KEY);
  location.reload();
}

export function address(path) {
  return new URL(`.${path}`, document.baseURI).href;
}

function askForToken() {
  const dialog = document.getElementById("sign-in");
  const form = dialog.querySelector("form");
  document.getElementById("sign-in-note").textContent = token()
    ? "That token was refused."
    : "This tab alone keeps it.";
  dialog.oncancel = (event) => event.preventDefault();
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(TOKEN_KEY, form.token.value.trim());
      form.reset();
      dialog.close();
      signingIn = null;
      resolve();
    };
  });
}

// Throws the problem's detail for any refusal.
export async function call(path, options = {}) {
  for (;;) {
    const sent = token(), headers = sent ? { Authorization: `Bearer ${sent}` } : {};
    const response = await fetch(address(path), { ...options, headers });
    if (response.ok) return response;
    if (response.status !== 401) {
      const problem = await response.json().catch(() => ({ detail: response.statusText }));
      throw Object.assign(new Error(`${response.status}: ${problem.detail}`), { status: response.status });
    }
    if (token() === sent) await (signingIn ??= askForToken()); // or else one was typed meanwhile
  }
}

export async function read(path, options) {
  return (await call(path, options)).json();
}

// From pairs of a name and a file, a text or a list of numbers. Empty and false ones are left out.
export function formOf(pairs) {
  const form = new FormData();
  for (const [name, value] of pairs) if (value) form.append(name, value);
  return form;
}

// A link cannot send the token.
export async function download(path, name) {
  const href = URL.createObjectURL(await (await call(path)).blob());
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// An <img> cannot send the token, so pictures are fetched. The promise ends when it shows, or has failed.
export async function loadPicture(image, path) {
  try {
    image.src = URL.createObjectURL(await (await call(path)).blob());
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
  } catch (error) {
    image.replaceWith(html("small", {}, `No picture. ${error.message}`));
  }
}

// EventSource cannot send the token either. Yields each result until the stream ends.
export async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      if (block.startsWith("id: ")) yield JSON.parse(block.slice(block.indexOf("\ndata: ") + 7));
    }
  }
}
