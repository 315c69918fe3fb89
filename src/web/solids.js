// The things that the 3-D views draw, in metres.
import { call } from "./client.js";
import { PLYLoader } from "./PLYLoader.js";
import * as THREE from "./three.module.js";

export const COLOURS = {
  tool: 0x2f9cf0,
  found: 0x19c37d,
  bin: 0xe8a317,
  bad: 0xe5484d,
  plain: 0xb8bfc6,
  path: 0xd65cf0,
};
// The hand that the daemon assumes of a gripper without a body, and the gripper that it assumes if none is named.
const HAND_HEIGHT = 0.04, TUBE_LENGTH = 0.1;
export const DEFAULT_GRIPPER = {
  max_opening: 0.085,
  finger_width: 0.02,
  finger_thickness: 0.01,
  finger_length: 0.05,
  clearance: 0.002,
};

export const vectorOf = (numbers) => new THREE.Vector3(...numbers);
export const quaternionOf = ({ orientation: q }) => new THREE.Quaternion(q.x, q.y, q.z, q.w);

export function poseOf(position, { x, y, z, w }) {
  return { position: position.toArray(), orientation: { x, y, z, w } };
}

// `x` and `z` are unit vectors at right angles.
export function poseFromAxes(position, x, z) {
  const basis = new THREE.Matrix4().makeBasis(x, z.clone().cross(x), z);
  return poseOf(position, new THREE.Quaternion().setFromRotationMatrix(basis));
}

// Some unit vector at right angles to this one.
export function across(direction) {
  const other = Math.abs(direction.x) < 0.9 ? new THREE.Vector3(1, 0, 0) : new THREE.Vector3(0, 1, 0);
  return other.projectOnPlane(direction).normalize();
}

export function group(...children) {
  const made = new THREE.Group();
  for (const child of children.flat(Infinity).filter(Boolean)) made.add(child);
  return made;
}

export function placed(pose, ...children) {
  const made = group(children);
  made.position.fromArray(pose.position);
  if (pose.orientation) made.quaternion.copy(quaternionOf(pose));
  return made;
}

export function solid(geometry, color, opacity = 1) {
  const look = { color, opacity, transparent: opacity < 1, depthWrite: opacity === 1, side: THREE.DoubleSide };
  return new THREE.Mesh(geometry, new THREE.MeshPhongMaterial({ ...look, flatShading: true, shininess: 5 }));
}

const cuboid = (size) => new THREE.BoxBufferGeometry(...size);
const cylinder = (radius, length) => new THREE.CylinderBufferGeometry(radius, radius, length, 24).rotateX(Math.PI / 2);
const shifted = (geometry, x, z) => geometry.translate(x, 0, z);

// A line with a thickness, which WebGL's own lines lack.
export function rod(from, to, color, radius = 0.001) {
  const made = solid(cylinder(radius, from.distanceTo(to)), color);
  made.position.lerpVectors(from, to, 0.5);
  made.lookAt(to);
  return made;
}

export function ball(position, color, radius = 0.004) {
  return placed({ position }, solid(new THREE.SphereBufferGeometry(radius, 12, 8), color));
}

export function axes(length) {
  const arm = (end, color) => rod(new THREE.Vector3(), vectorOf(end).multiplyScalar(length), color, length / 50);
  return group(arm([1, 0, 0], 0xe5484d), arm([0, 1, 0], 0x30a46c), arm([0, 0, 1], 0x3e63dd));
}

export function outline(size, color) {
  return new THREE.LineSegments(new THREE.EdgesGeometry(cuboid(size)), new THREE.LineBasicMaterial({ color }));
}

const meshes = new Map();

// A stored object's, or null if the daemon no longer has the mesh that `object` describes.
export async function meshGeometry(object) {
  const path = `/v1/objects/${object.name}`, key = `${object.mesh_hash} ${object.unit}`;
  if (!meshes.has(key)) {
    const stored = await call(path).then((reply) => reply.json(), () => null);
    if (!stored?.mesh_hash || `${stored.mesh_hash} ${stored.unit}` !== key) return null;
    const geometry = new PLYLoader().parse(await (await call(`${path}/mesh`)).arrayBuffer());
    geometry.computeBoundingBox();
    if (meshes.size >= 8) meshes.clear();
    meshes.set(key, geometry);
  }
  return meshes.get(key);
}

// The meshes of a gripper's body, by name and about their centres. `objects` are the stored ones' documents.
export async function bodyGeometries(gripper, objects) {
  const used = objects.filter(({ name }) => gripper.body?.some((part) => part.object === name));
  return new Map(
    await Promise.all(used.map(async (item) => [item.name, (await meshGeometry(item))?.clone().center()])),
  );
}

// In the tool's frame: z approaches, and x closes.
export function gripperShape(gripper, { opening = gripper.max_opening, color = COLOURS.tool, opacity = 0.75, bodies }) {
  const { finger_thickness: thickness, finger_width: width, finger_length: length, cup_length: cup } = gripper;
  const isCup = gripper.type === "suction", radius = gripper.cup_diameter / 2;
  const finger = (side) => shifted(cuboid([thickness, width, length]), side * (opening + thickness) / 2, -length / 2);
  const tips = isCup ? [shifted(cylinder(radius, cup), 0, -cup / 2)] : [finger(-1), finger(1)];
  const hand = isCup
    ? shifted(cylinder(radius, TUBE_LENGTH), 0, -cup - TUBE_LENGTH / 2)
    : shifted(cuboid([gripper.max_opening + 2 * thickness, 2 * width, HAND_HEIGHT]), 0, -length - HAND_HEIGHT / 2);
  const body = gripper.body?.map((part) => {
    const shape = part.cuboid
      ? cuboid(part.cuboid)
      : part.cylinder
      ? cylinder(...part.cylinder)
      : bodies?.get(part.object);
    return shape && placed(part, solid(shape, color, opacity / 2));
  });
  return group(tips.map((tip) => solid(tip, color, opacity)), body ?? solid(hand, color, opacity / 2));
}

// A fork or a pin, for grasps that are too many to draw whole.
export function graspMark(grasp, color) {
  const half = (grasp.opening ?? 0) / 2, line = (from, to) => rod(vectorOf(from), vectorOf(to), color, 0.0008);
  const fork = [-half, half].map((x) => [line([x, 0, 0], [x, 0, -0.02]), line([x, 0, -0.02], [0, 0, -0.02])]);
  return placed(grasp, line([0, 0, half ? -0.02 : 0], [0, 0, -0.04]), half > 0 && fork);
}

// Its inner faces and its rim, about the middle of its floor.
export function binShape({ inner_size: [x, y, height], floor_size: floor, wall }) {
  const ring = ([length, width], z) =>
    [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([u, v]) => new THREE.Vector3(u * length / 2, v * width / 2, z));
  const low = ring(floor ?? [x, y], 0), high = ring([x, y], height), rim = ring([x + 2 * wall, y + 2 * wall], height);
  const next = (i) => (i + 1) % 4;
  const faces = low.flatMap((_, i) => [low[i], low[next(i)], high[next(i)], low[i], high[next(i)], high[i]]);
  const edges = [low, high, rim].map((points) => points.map((point, i) => rod(point, points[next(i)], COLOURS.bin)));
  const posts = low.map((point, i) => rod(point, high[i], COLOURS.bin));
  return group(solid(new THREE.BufferGeometry().setFromPoints(faces), COLOURS.bin, 0.12), edges, posts);
}
