// Grasps, taught by clicking on an object's mesh.
import { chosenOf } from "./cell.js";
import { call, read } from "./client.js";
import { card, html, millimetres } from "./dom.js";
import * as form from "./forms.js";
import { poseField } from "./pose_fields.js";
import * as solids from "./solids.js";
import { KEPT, listAll } from "./storing.js";
import { Quaternion, Raycaster } from "./three.module.js";

const DIRECTIONS = 36, SPARE_OPENING = 0.02;

// Along `way` from `start`, how far the mesh's outermost surface lies.
function extent(mesh, start, way) {
  const far = 4 * mesh.geometry.boundingSphere.radius;
  const [hit] = new Raycaster(start.clone().addScaledVector(way, far), way.clone().negate()).intersectObject(mesh);
  return hit ? far - hit.distance : NaN;
}

// The tool comes in against the normal. Fingers close across the narrowest way, halfway down or as far as they reach.
function graspAt(mesh, point, normal, gripper) {
  const approach = normal.clone().negate(), first = solids.across(approach);
  if (gripper.type === "suction") return solids.poseFromAxes(point, first, approach);
  const depth = Math.min(extent(mesh, point, approach) / 2 || 0, 0.6 * gripper.finger_length);
  const middle = point.clone().addScaledVector(approach, depth);
  const chords = Array.from({ length: DIRECTIONS }, (_, i) => {
    const way = first.clone().applyAxisAngle(approach, Math.PI * i / DIRECTIONS);
    const ahead = extent(mesh, middle, way), behind = extent(mesh, middle, way.clone().negate());
    return { way, width: ahead + behind, offset: (ahead - behind) / 2 };
  });
  const [best] = chords.filter(({ width }) => width > 0).sort((a, b) => a.width - b.width);
  if (!best || best.width >= gripper.max_opening) {
    throw new Error(`From there, the part is too wide for fingers that open ${millimetres(gripper.max_opening)} mm.`);
  }
  return solids.poseFromAxes(middle.addScaledVector(best.way, best.offset), best.way, approach);
}

// The opening that is drawn for a grasp that leaves it to the daemon.
function fittingOpening(mesh, grasp, gripper) {
  const way = solids.vectorOf([1, 0, 0]).applyQuaternion(solids.quaternionOf(grasp)),
    at = solids.vectorOf(grasp.position);
  const width = 2 * Math.max(extent(mesh, at, way), extent(mesh, at, way.clone().negate()));
  return Math.min(width + SPARE_OPENING || Infinity, gripper.max_opening);
}

export async function teachingCard(object, mesh, view) {
  const path = `/v1/objects/${object.name}/grasps`;
  const [{ grasps }, grippers, objects] = await Promise.all([read(path), listAll("grippers"), listAll("objects")]);
  const list = html("div", { class: "row" }), pose = poseField("grasp");
  const names = [...new Set([...grippers.map(({ name }) => name), ...grasps.flatMap(({ gripper }) => gripper ?? [])])];
  const owner = form.choiceField("For the gripper", "gripper", [["", "any"], ...names]);
  const opening = form.lengthField("Opening", "opening", undefined, { optional: true, hint: "Empty: what fits." });
  const priority = form.numberField("Priority", "priority", undefined, { optional: true, hint: "Highest first." });
  const gripperOf = (grasp) =>
    grippers.find(({ name }) => name === grasp?.gripper) ?? chosenOf("grippers", grippers) ?? solids.DEFAULT_GRIPPER;
  const openingOf = (grasp) => grasp.opening ?? fittingOpening(mesh, grasp, gripperOf(grasp));
  let chosen = -1;

  async function redraw() {
    const grasp = grasps[chosen], gripper = gripperOf(grasp), bodies = await solids.bodyGeometries(gripper, objects);
    const others = grasps.filter((other) => other !== grasp);
    view.show(
      "taught",
      others.map((other) => solids.graspMark({ ...other, opening: openingOf(other) || 0 }, solids.COLOURS.found)),
    );
    view.show(
      "gripper",
      grasp && solids.placed(grasp, solids.gripperShape(gripper, { opening: openingOf(grasp), bodies })),
    );
  }
  function choose(index) {
    const grasp = grasps[chosen = index];
    list.replaceChildren(
      ...grasps.map((_, i) => form.button(`Grasp ${i}`, () => choose(i), { "aria-pressed": String(i === index) })),
    );
    details.hidden = !grasp;
    if (grasp) {
      pose.set(grasp);
      owner.set(grasp.gripper ?? "");
      opening.set(grasp.opening);
      priority.set(grasp.priority);
    }
    return redraw();
  }
  function edit() {
    if (details.querySelector(":invalid")) return;
    grasps[chosen] = {
      ...pose.get(),
      gripper: owner.get() || undefined,
      opening: opening.get(),
      priority: priority.get(),
    };
    redraw();
  }
  // About and along the tool's own z.
  function move(radians, metres) {
    const grasp = grasps[chosen], rotation = solids.quaternionOf(grasp), z = solids.vectorOf([0, 0, 1]);
    const position = solids.vectorOf(grasp.position).addScaledVector(z.clone().applyQuaternion(rotation), metres);
    Object.assign(grasp, solids.poseOf(position, rotation.multiply(new Quaternion().setFromAxisAngle(z, radians))));
    choose(chosen);
  }
  function remove() {
    grasps.splice(chosen, 1);
    choose(grasps.length - 1);
  }
  async function save() {
    const before = (await read(path)).grasps.length;
    if (before && !confirm(`Replace the ${before} stored grasps of ${object.name} with these ${grasps.length}?`)) {
      return KEPT;
    }
    await call(path, { method: "PUT", body: JSON.stringify({ grasps }) });
    return `Saved ${grasps.length} ${grasps.length === 1 ? "grasp" : "grasps"}.`;
  }
  async function teach(point, normal) {
    await choose(grasps.push(graspAt(mesh, point, normal, gripperOf(null))) - 1);
    return "Added a grasp, which is not saved yet.";
  }

  const moves = [
    form.button("Turn 15°", () => move(Math.PI / 12, 0)),
    form.button("Deeper", () => move(0, 0.002)),
    form.button("Shallower", () => move(0, -0.002)),
    form.button("Remove", remove),
  ];
  const details = html(
    "div",
    { class: "stack", input: edit },
    html("div", { class: "row" }, moves),
    pose,
    form.fields(owner, opening, priority),
  );
  const guide = html(
    "p",
    {},
    "Click the part where the tool should come in. With no grasps, picks are made from the mesh.",
  );
  const saver = form.actionForm("Save the grasps", save, [guide, list, details]);
  view.onPick(mesh, (point, normal) => saver.status.run(() => teach(point, normal)));
  await choose(grasps.length ? 0 : -1);
  return card("Taught grasps", saver);
}
