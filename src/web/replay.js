// Runs a saved result again.
import { read } from "./client.js";
import { card, disclosure, html, jsonBlock } from "./dom.js";
import { actionForm, fileField } from "./forms.js";
import { inspection } from "./inspection.js";

export function replayPage() {
  const file = fileField(
    "Saved result",
    "saved",
    "It runs with the things in the file. Nothing stored here is changed.",
  );
  const output = html("div");
  async function run() {
    output.replaceChildren();
    const { same, saved, answer } = await read("/v1/replays", { method: "POST", body: file.get()[0] });
    output.append(await inspection(answer, card("The saved answer", disclosure("JSON", () => jsonBlock(saved)))));
    if (!same) throw new Error("This daemon's answer differs from the saved one.");
    return "This daemon gives the same answer.";
  }
  file.control.required = true;
  return html("div", { class: "stack" }, card("Run a saved result", actionForm("Run it", run, file)), output);
}
