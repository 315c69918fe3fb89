// Reading and replacing stored things. Nothing is replaced without asking.
import { call, read } from "./client.js";

export const KEPT = "Nothing was changed.";

export async function listAll(kind) {
  const items = [];
  for (let page = { next: `/v1/${kind}?limit=1000` }; page.next;) {
    page = await read(`/v1/${kind}?${page.next.split("?")[1]}`);
    items.push(...page[kind]);
  }
  return items;
}

export function readIfStored(path) {
  return read(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

function differences(before, after) {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])].filter((key) => key !== "name");
  const differs = (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  const lost = keys.filter((key) => differs(key) && after[key] === undefined);
  const changed = keys.filter((key) => differs(key) && after[key] !== undefined);
  return [
    lost.length && `It will LOSE its ${lost.join(", ")}.`,
    changed.length && `This changes ${changed.join(", ")}.`,
  ];
}

// True if nothing is stored there, or the user agrees to what `document` would change.
export async function mayReplace(path, document) {
  const stored = await readIfStored(path);
  const told = stored && document ? differences(stored, document).filter(Boolean) : [];
  return !stored || confirm([`Replace the stored ${path.replace("/v1/", "")}?`, ...told].join("\n"));
}

// Gives what was stored, or null if the user declined.
export async function store(path, document) {
  if (!await mayReplace(path, document)) return null;
  return (await call(path, { method: "PUT", body: JSON.stringify(document) })).json();
}
