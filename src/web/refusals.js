// The requests that the daemon has refused lately, for the live view.
import { read } from "./client.js";
import { card, html, table, tableRow } from "./dom.js";

const ROWS = 5;

const list = table(["refused", "request", "why", "tag"], []);
const dismisser = html("button", { click: dismiss }, "Dismiss");
let newest, dismissed;

export const refusalsCard = Object.assign(card("Refusals", list, html("div", { class: "row" }, dismisser)), {
  id: "refusals",
  hidden: true,
});

function dismiss() {
  dismissed = newest;
  refusalsCard.hidden = true;
}

export async function updateRefusals() {
  const { refusals } = await read("/v1/refusals");
  if (refusals.at(-1)?.id === newest) return;
  newest = refusals.at(-1)?.id;
  const fresh = refusals.slice(refusals.findIndex(({ id }) => id === dismissed) + 1).reverse().slice(0, ROWS);
  const rows = fresh.map(({ refused_at: time, request, problem, tag }) => [
    new Date(time).toLocaleTimeString(),
    html("code", {}, request),
    html("span", { class: "bad" }, `${problem.status}: ${problem.detail}`),
    tag,
  ]);
  list.tBodies[0].replaceChildren(...rows.map(tableRow));
  refusalsCard.hidden = !rows.length;
}
