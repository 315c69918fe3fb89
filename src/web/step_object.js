// An object, from a mesh or from photographs and a click.
import { cell, chooseAndEdit } from "./cell.js";
import { call, formOf, read } from "./client.js";
import { card, html, millimetres } from "./dom.js";
import * as form from "./forms.js";
import { boxMark, markablePicture } from "./picture.js";
import { thumbnail } from "./result.js";
import { axes, COLOURS, meshGeometry, rod, solid, vectorOf } from "./solids.js";
import { KEPT, readIfStored } from "./storing.js";
import { teachingCard } from "./teaching.js";
import { Matrix4, Quaternion, Sphere, VertexColors } from "./three.module.js";
import { viewer } from "./viewer.js";

const UNITS = [["mm", "millimetres"], ["m", "metres"], ["cm", "centimetres"], ["in", "inches"]];
const METRES = { mm: 0.001, m: 1, cm: 0.01, in: 0.0254 };

function symmetryWords(symmetries) {
  const rounds = symmetries?.symmetries_continuous?.length, turns = symmetries?.symmetries_discrete?.length;
  if (!rounds && !turns) return "It has no symmetry.";
  if (!rounds) return `It has the same shape in ${turns + 1} orientations.`;
  return `It is round about ${rounds === 1 ? "an axis" : "any axis"}${turns ? ", and the same when turned over" : ""}.`;
}

function symmetryAxes({ symmetries, unit }, { center, radius }) {
  const rounds = symmetries?.symmetries_continuous ?? [];
  const turns = (symmetries?.symmetries_discrete ?? []).map((numbers) => new Matrix4().set(...numbers));
  const middle = center.clone().divideScalar(METRES[unit]); // symmetries are in the mesh's unit
  // The mean of a point's images lies on every axis.
  const fixed = turns.reduce((sum, turn) => sum.add(middle.clone().applyMatrix4(turn)), middle.clone());
  const lines = [
    ...rounds.map(({ axis, offset }) => [vectorOf(axis), vectorOf(offset)]),
    ...turns.map((
      turn,
    ) => [
      vectorOf(new Quaternion().setFromRotationMatrix(turn).toArray()),
      fixed.clone().divideScalar(turns.length + 1),
    ]),
  ];
  return lines.map(([axis, point]) => {
    const through = middle.clone().sub(point).projectOnVector(axis).add(point).multiplyScalar(METRES[unit]);
    const half = axis.setLength(1.2 * radius);
    return rod(through.clone().sub(half), through.add(half), COLOURS.path, radius / 120);
  });
}

async function meshCards(object) {
  const geometry = await meshGeometry(object), bounds = geometry.boundingSphere;
  const mesh = solid(geometry, object.coloured ? 0xffffff : COLOURS.plain);
  const view = viewer("In the mesh's frame. Axes of symmetry are violet.");
  if (object.coloured) mesh.material.vertexColors = VertexColors;
  view.show("mesh", mesh, axes(bounds.radius));
  view.show("symmetries", symmetryAxes(object, bounds));
  view.lookAt(new Sphere(bounds.center, bounds.radius + Math.min(0.06, 3 * bounds.radius)));
  const size = `${object.size.map((side) => millimetres(side, 1)).join(" × ")} mm. `;
  const facts = html("p", { id: "object-facts" }, html("b", {}, size), symmetryWords(object.symmetries));
  return [card(object.name, facts, view), await teachingCard(object, mesh, view)];
}

function meshForm(name, stored, onChange) {
  const file = form.fileField("Mesh", "mesh", "PLY, STL or OBJ. For STEP, use the command “percept object”.");
  const unit = form.choiceField("Its unit", "unit", UNITS, stored?.unit);
  const marked = form.switchField("Its markings matter, so ignore its symmetries", "marked");
  file.control.required = true;
  async function upload() {
    const path = `/v1/objects/${name()}`;
    if ((await readIfStored(path))?.mesh_hash && !confirm(`Replace the mesh of ${name()}?`)) return KEPT;
    const body = formOf([["mesh", file.get()[0]], ["unit", unit.get()], ["symmetries", marked.get() && "{}"]]);
    await onChange(await read(path, { method: "PUT", body }));
    return "Stored. Check its size: a wrong unit shows there.";
  }
  return form.actionForm("Store the mesh", upload, [form.fields(file, unit), marked]);
}

async function photographForm(name, stored, onChange) {
  const file = form.fileField(
    "Photograph",
    "photograph",
    "JPEG or PNG. Then click the object, or drag a box round it.",
  );
  const sheet = html("div"), gallery = html("div", { class: "thumbnails" }), status = form.statusLine();
  async function remove(view) {
    if (!confirm(`Delete this view of ${view.object}?`)) return;
    await call(view.links.self, { method: "DELETE" });
    await list(view.object);
  }
  function figureOf(view) {
    const remover = form.button("Delete", () => status.run(() => remove(view)), {
      "aria-label": `Delete view ${view.id}`,
    });
    return thumbnail({ label: `view ${view.id}`, links: { thumbnail: view.links.image } }, " ", remover);
  }
  async function list(object) {
    gallery.replaceChildren(...((await readIfStored(`/v1/objects/${object}/views`))?.views ?? []).map(figureOf));
  }
  async function add(parts, target) {
    const view = await read(`/v1/objects/${name()}/views`, { method: "POST", body: formOf([...parts, target]) });
    await Promise.all([list(view.object), read(`/v1/objects/${view.object}`).then(onChange)]);
    return "Added. Check the cut-out below, and add a view of each side that the object can lie on.";
  }
  function offer(url, size, parts) {
    function choose(target, shape) {
      picture.mark("chosen", shape);
      status.run(() => add(parts, target));
    }
    const picture = markablePicture(url, size, "The photograph", {
      onClick: (pixel) => choose(["point", pixel], picture.dot(pixel)),
      onDrag: (box) => choose(["box", box], boxMark(box)),
    });
    sheet.replaceChildren(picture);
  }
  async function open([image]) {
    const { width, height } = await createImageBitmap(image);
    offer(URL.createObjectURL(image), [width, height], [["image", image]]);
  }
  file.addEventListener("change", () => status.run(() => open(file.get())));
  const { frame } = cell;
  const borrower = frame && form.button("Use the frame", () => offer(frame.picture, frame.cloud.size, frame.parts));
  if (stored) await list(stored.name);
  return [file, html("div", { class: "row" }, borrower), sheet, status, gallery];
}

async function editor(stored, onStored) {
  const field = form.nameField(stored?.name ?? "part"), shown = html("div", { class: "halves" });
  function name() {
    if (!field.control.reportValidity()) throw new Error("Give the object a name of letters, digits, _ . and -.");
    return field.get();
  }
  let drawn = null;
  // A new view leaves the grasps that are being taught as they are.
  async function draw(object) {
    const key = `${object?.name} ${object?.mesh_hash} ${object?.unit} ${JSON.stringify(object?.symmetries)}`;
    if (key !== drawn) shown.replaceChildren(...(object?.mesh_hash ? await meshCards(object) : []));
    drawn = key;
  }
  const onChange = (object) => Promise.all([onStored(object), draw(object)]);
  await draw(stored);
  const sources = [
    card("From a mesh", meshForm(name, stored, onChange)),
    card("From photographs", await photographForm(name, stored, onChange)),
  ];
  return html("div", { class: "stack" }, form.fields(field), html("div", { class: "halves" }, sources), shown);
}

export function objectStep() {
  return chooseAndEdit("objects", "object", editor);
}
