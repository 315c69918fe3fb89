// Poses as people type them.
import { html } from "./dom.js";
import { choiceField, fields, lengthsField, listField, numberField, textField } from "./forms.js";
import { apiDocument } from "./operations.js";
import { poseOf, quaternionOf } from "./solids.js";
import { Euler, Quaternion, Vector3 } from "./three.module.js";

export const IDENTITY = { position: [0, 0, 0], orientation: { x: 0, y: 0, z: 0, w: 1 } };

// Millimetres, and degrees about the parent's x, y and z in turn. An untouched orientation comes back exactly.
export function poseField(name, initial = IDENTITY) {
  const position = lengthsField(["x", "y", "z"], `${name}_position`);
  const degrees = { scale: 180 / Math.PI, decimals: 3 };
  const angles = listField([..."xyz"].map((axis) => numberField(`about ${axis} (°)`, `${name}_r${axis}`, 0, degrees)));
  let orientation, shown;
  function set(pose) {
    orientation = pose.orientation;
    shown = new Euler().setFromQuaternion(quaternionOf(pose), "ZYX").toArray().slice(0, 3);
    position.set(pose.position);
    angles.set(shown);
  }
  function get() {
    const turned = new Quaternion().setFromEuler(new Euler(...angles.get(), "ZYX"));
    const isTouched = angles.get().some((angle, i) => angle !== shown[i]);
    return {
      position: position.get(),
      orientation: isTouched ? poseOf(new Vector3(), turned).orientation : orientation,
    };
  }
  set(initial);
  return Object.assign(html("div", { class: "stack" }, position, angles), { get, set });
}

// As pendants and logs print them, such as p[0.1, 0.2, …] or with spaces between.
export function poseNumbers(text) {
  return text.trim().replace(/^p?[[(]|[\])]$/g, "").trim().split(/[\s,;]+/).join(",");
}

let lastFormat = "";

// The arm's pose as its controller shows it. `options(text)` gives the API's options, for that text or the typed one.
export async function armPoseField() {
  const { parameters } = (await apiDocument()).paths["/v1/grasps"].post;
  const formats = parameters.find(({ name }) => name === "pose_format").schema.enum;
  const own = ["", "m; quaternion or rotation vector"];
  const format = choiceField("Written as", "pose_format", [own, ...formats], lastFormat);
  const pose = textField(
    "The arm's pose",
    "robot_pose",
    "",
    "Its position and then its rotation, in the robot's base.",
  );
  format.addEventListener("change", () => (lastFormat = format.get()));
  const options = (text = pose.get()) => [["robot_pose", poseNumbers(text)], ["pose_format", format.get()]];
  return Object.assign(fields(pose, format), { options, set: pose.set });
}
