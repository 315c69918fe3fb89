// What the steps of the set-up share: the things that were last chosen, and a frame to draw on.
import { call, formOf, read } from "./client.js";
import { loadCloud } from "./cloud.js";
import { html } from "./dom.js";
import { choiceField } from "./forms.js";
import { listAll } from "./storing.js";

export const TAG = "dashboard";
export const cell = { cameras: null, grippers: null, bins: null, objects: null, roi: null, frame: null };

// `parts` are the pairs that post it. The daemon decodes it, so it may be in any format that a robot can send.
export async function useFrame(parts) {
  const answer = await read("/v1/segments", { method: "POST", body: formOf([...parts, ["tag", TAG]]) });
  const picture = await (await call(`${answer.links.overlay}?plain=true`)).blob();
  const cloud = await loadCloud(answer.id);
  if (cell.frame) URL.revokeObjectURL(cell.frame.picture);
  if (String(cell.frame?.cloud.size) !== String(cloud.size)) cell.roi = null;
  cell.frame = { parts, answer, cloud, picture: URL.createObjectURL(picture) };
}

export function needsFrame(purpose) {
  return html("p", {}, html("a", { href: "#setup/frame" }, "Load a frame"), ` ${purpose}.`);
}

// A choice among the stored things of a kind, over an editor of the chosen one, or of null for a new one.
// The editor also gets a function to call with what it has stored.
export async function chooseAndEdit(kind, noun, makeEditor) {
  const top = html("div", { class: "row" }), editor = html("div");
  async function list() {
    const items = await listAll(kind), names = items.map(({ name }) => name);
    const wanted = cell[kind] === "" || names.includes(cell[kind]) ? cell[kind] : names[0];
    const chooser = choiceField("Edit", "stored", [...names, ["", `a new ${noun}`]], wanted);
    chooser.addEventListener("change", () => {
      cell[kind] = chooser.get();
      open();
    });
    top.replaceChildren(chooser);
    top.hidden = !names.length;
    cell[kind] = wanted ?? null;
    return items.find(({ name }) => name === wanted) ?? null;
  }
  function onStored({ name }) {
    cell[kind] = name;
    dispatchEvent(new Event("stored"));
    return list();
  }
  const open = async () => editor.replaceChildren(await makeEditor(await list(), onStored));
  await open();
  return html("div", { class: "stack" }, top, editor);
}

// The stored thing of that kind that was last chosen, or else the first.
export function chosenOf(kind, items) {
  return items.find(({ name }) => name === cell[kind]) ?? items[0];
}
