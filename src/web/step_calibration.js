// Hand-eye calibration, view by view. The daemon solves; a calibration has the name of its camera.
import { cell, chosenOf } from "./cell.js";
import { call, download, formOf, read } from "./client.js";
import { card, degrees, html, millimetres, sentence, table } from "./dom.js";
import * as form from "./forms.js";
import { armPoseField } from "./pose_fields.js";
import { PARENTS } from "./step_camera.js";
import { KEPT, listAll, readIfStored, store } from "./storing.js";

const GUIDE = "Print the target at 100%, fix it to something flat, and measure a tag's black square. " +
  "Lay it on the table for a wrist camera, or fasten it to the wrist for a fixed one.";
const POSE_FILE = /\.(txt|csv)$/i;
const stemOf = (file) => file.name.replace(/\.[^.]*$/, "");

function targetCard(camera, path, stored, onChange) {
  const parent = form.choiceField("The camera is", "parent", PARENTS, stored?.parent ?? camera.mounting?.parent);
  const grid = form.listField(
    ["Tags across", "Tags down"].map((label, i) => form.numberField(label, `grid_${i}`, (stored?.grid ?? [6, 4])[i])),
  );
  const size = form.lengthField("A tag's black square", "tag_size", stored?.tag_size ?? 0.032);
  const gap = form.numberField("Gap, in tag sizes", "tag_gap", stored?.tag_gap ?? 0.25);
  const target = () => ({ grid: grid.get(), tag_size: size.get(), tag_gap: gap.get() });
  async function save() {
    if (!await store(path, { camera: camera.name, parent: parent.get(), ...target() })) return KEPT;
    await onChange();
    return "Ready for views. If you change these later, the views are kept.";
  }
  const print = () => download(`/v1/calibration-target?${new URLSearchParams(target())}`, "target.svg");
  const saver = form.actionForm(
    "Use this target",
    save,
    [html("p", {}, GUIDE), parent, grid, form.fields(size, gap)],
    form.button("Download it", () => saver.status.run(print)),
  );
  return card("Target", saver);
}

async function viewForm(path, onSolution) {
  const hint = "With the arm at rest. For several at once, add a text file of the same name with each one's pose.";
  const files = form.fileField("Picture of the target", "pictures", hint, true), pose = await armPoseField();
  async function send(picture, isAlone) {
    const companion = files.get().find((file) => POSE_FILE.test(file.name) && stemOf(file) === stemOf(picture));
    if (!companion && !isAlone) throw new Error(`it has no ${stemOf(picture)}.txt with its pose`);
    const body = formOf([["image", picture], ["label", picture.name], ...pose.options(await companion?.text())]);
    onSolution(await read(`${path}/views`, { method: "POST", body }));
  }
  async function add() {
    const pictures = files.get().filter((file) => !POSE_FILE.test(file.name)), refused = [];
    if (!pictures.length) throw new Error("Choose a picture.");
    for (const picture of pictures) {
      await send(picture, pictures.length === 1).catch((error) => refused.push(`${picture.name}: ${error.message}`));
    }
    if (refused.length) throw new Error(`Added ${pictures.length - refused.length}. ${refused.join("\n")}`);
    files.set();
    pose.set();
    return `Added ${pictures.length === 1 ? pictures[0].name : `${pictures.length} views`}.`;
  }
  return form.actionForm("Add the view", add, [files, pose]);
}

function viewTable(views, remove) {
  const rows = views.map((view) => [
    [view.label ?? view.id, view.problem && html("p", { class: "bad" }, sentence(view.problem))],
    view.tags,
    view.residual?.pixels.toFixed(2),
    view.residual && millimetres(view.residual.distance, 1),
    view.residual && degrees(view.residual.angle),
    form.button("Remove", () => remove(view), { "aria-label": `Remove ${view.label ?? view.id}` }),
  ]);
  return Object.assign(table(["view", "tags", "residual: px", "mm", "degrees", ""], rows), { className: "tight" });
}

async function viewsCard(camera, path) {
  const advice = html("p", { class: "advice", "aria-live": "polite" }), found = html("p"), list = html("div");
  const refresh = async () => show(await read(`${path}/solution`));
  async function apply() {
    const question = `Replace the mounting of the camera ${camera.name}? Robots that use it will move by the new one.`;
    if ((await read(`/v1/cameras/${camera.name}`)).mounting && !confirm(question)) return KEPT;
    await call(`${path}/apply`, { method: "POST" });
    cell.frame = null;
    dispatchEvent(new Event("stored"));
    return "The camera has its mounting.";
  }
  async function restart() {
    if (!confirm("Delete all the views of this calibration? The camera keeps its mounting.")) return;
    await call(path, { method: "DELETE" });
    dispatchEvent(new Event("hashchange"));
  }
  const applier = form.actionForm(
    "Store the mounting",
    apply,
    found,
    form.button("Refresh", () => applier.status.run(refresh)),
    form.button("Start again", () => applier.status.run(restart)),
  );
  function remove({ id, label }) {
    if (!confirm(`Remove the view ${label ?? id}?`)) return;
    applier.status.run(() => call(`${path}/views/${id}`, { method: "DELETE" }).then(refresh));
  }
  function show({ reason, advice: text, mounting, standard_error: error, views }) {
    advice.textContent = sentence(text);
    advice.dataset.reason = reason;
    found.textContent = mounting
      ? `The camera is at ${
        mounting.position.map((x) => millimetres(x, 1)).join(", ")
      } mm in the ${mounting.parent}, ` +
        `with a standard error of ${millimetres(error.distance, 2)} mm and ${degrees(error.angle)}°.`
      : "";
    applier.querySelector(".primary").disabled = !mounting;
    list.replaceChildren(views.length ? viewTable(views, remove) : "");
  }
  await refresh();
  return card("Views", advice, await viewForm(path, show), applier, list);
}

export async function calibrationStep() {
  const cameras = await listAll("cameras"), camera = chosenOf("cameras", cameras);
  if (!camera) return html("p", {}, html("a", { href: "#setup/camera" }, "Store a camera"), " first.");
  const path = `/v1/calibrations/${camera.name}`, stored = await readIfStored(path), views = html("div");
  const chooser = form.choiceField("Camera", "camera", cameras.map(({ name }) => name), camera.name);
  chooser.addEventListener("change", () => (location.hash = `#setup/calibration/${chooser.get()}`));
  const open = async () => views.replaceChildren(await viewsCard(camera, path));
  if (stored) await open();
  const note = camera.mounting && html("small", {}, "It has a mounting already, so you may skip this step.");
  const halves = html("div", { class: "halves" }, targetCard(camera, path, stored, open), views);
  return html("div", { class: "stack" }, html("div", { class: "row" }, chooser, note), halves);
}
