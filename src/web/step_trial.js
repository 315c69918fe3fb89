// A trial on the frame, with the request that a robot's program would send.
import { cell, chosenOf, needsFrame, TAG } from "./cell.js";
import { formOf, read } from "./client.js";
import { asCurl } from "./curl.js";
import { card, html } from "./dom.js";
import * as form from "./forms.js";
import { inspection } from "./inspection.js";
import { listAll } from "./storing.js";

const ROUTES = [["picks", "picks of the object"], ["grasps", "grasps on anything"], ["poses", "poses of the object"]];

async function storedChoice(label, kind, none) {
  const items = await listAll(kind), names = items.map(({ name }) => name);
  return form.choiceField(label, label.toLowerCase(), [["", none], ...names], chosenOf(kind, items)?.name);
}

export async function trialStep() {
  if (!cell.frame) return card("Trial", needsFrame("to try it"));
  const gripper = await storedChoice("Gripper", "grippers", "the default"),
    bin = await storedChoice("Bin", "bins", "none");
  const object = await storedChoice("Object", "objects", "none");
  const route = form.choiceField("Find", "route", ROUTES, object.get() ? "picks" : "grasps");
  const region = cell.roi && form.switchField(`Only in the region ${cell.roi}`, "roi", true), output = html("div");
  function reveal() {
    object.hidden = route.get() === "grasps";
    gripper.hidden = route.get() === "poses";
  }
  async function run() {
    const chosen = [gripper, bin, object].filter((field) => !field.hidden).map((
      field,
    ) => [field.control.name, field.get()]);
    const parts = [...cell.frame.parts, ...chosen, ["roi", region?.get() && cell.roi]], path = `/v1/${route.get()}`;
    const extras = [["tag", TAG], ["list_rejected", !gripper.hidden]];
    output.replaceChildren();
    const answer = await read(path, { method: "POST", body: formOf([...parts, ...extras]) });
    const command = html("pre", { id: "curl", tabindex: 0 }, asCurl({ method: "POST", path, body: formOf(parts) }));
    output.append(await inspection(answer, card("What your program sends", command)));
    output.scrollIntoView({ block: "start" });
  }
  route.addEventListener("change", reveal);
  reveal();
  const runner = form.actionForm("Run the trial", run, [form.fields(route, object, gripper, bin), region]);
  return html("div", { class: "stack" }, card("Trial", runner), output);
}
