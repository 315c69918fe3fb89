import { chartsPage } from "./charts.js";
import { forgetToken, token } from "./client.js";
import { problemNote } from "./dom.js";
import { livePage, startLive } from "./live.js";
import { referencePage } from "./reference.js";
import { storedPage } from "./stored.js";
import { tryPage } from "./try.js";

const PAGES = {
  "#live": livePage,
  "#try": tryPage,
  "#stored": storedPage,
  "#charts": chartsPage,
  "#api": referencePage,
};
const signOut = document.getElementById("sign-out");

const currentPage = () => (location.hash in PAGES ? location.hash : "#live");

async function turnPage() {
  const name = currentPage();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === name ? "page" : null;
  const content = await Promise.resolve(PAGES[name]()).catch(problemNote);
  if (name === currentPage()) document.querySelector("main").replaceChildren(content);
}

function showConnection(error) {
  const status = document.getElementById("connection");
  status.textContent = error ? `Not live: ${error.message}. Trying again.` : "Live";
  status.classList.toggle("bad", Boolean(error));
  document.querySelector("main").classList.toggle("stale", Boolean(error));
  signOut.hidden = !token();
}

signOut.addEventListener("click", forgetToken);
addEventListener("hashchange", turnPage);
// A file that misses its field must not take the browser away from the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.target.type === "file" || event.preventDefault());
}
turnPage();
startLive(showConnection);
