// A result's depth, as points in the answer's frame that know their pixels.
import { call } from "./client.js";
import { PLYLoader } from "./PLYLoader.js";
import { axes, group, placed, quaternionOf, vectorOf } from "./solids.js";
import * as THREE from "./three.module.js";

export function quantile(numbers, share) {
  return Float64Array.from(numbers).sort()[Math.floor(share * (numbers.length - 1))];
}

export async function loadCloud(id, view = 0) {
  const bytes = await (await call(`/v1/results/${id}/cloud?view=${view}`)).arrayBuffer();
  const header = new TextDecoder().decode(bytes.slice(0, 512));
  const comment = (name) => header.match(`comment ${name} (.*)`)[1].split(" ").map(Number);
  const geometry = new PLYLoader().parse(bytes), { position, uv } = geometry.attributes;
  if (!position.count) throw new Error("The frame has no measured depth.");
  const points = Array.from(
    { length: position.count },
    (_, i) => Object.assign(new THREE.Vector3().fromBufferAttribute(position, i), { u: uv.getX(i), v: uv.getY(i) }),
  );
  const [px, py, pz, x, y, z, w] = comment("camera");
  return {
    geometry,
    points,
    size: comment("size"),
    focal: comment("focal"),
    camera: { position: [px, py, pz], orientation: { x, y, z, w } },
  };
}

function nearestTo(cloud, [u, v]) {
  const away = (point) => Math.hypot(point.u - u, point.v - v);
  return cloud.points.reduce((best, point) => (away(point) < away(best) ? point : best));
}

// The point that shows at a pixel.
export function pointAt(cloud, [u, v]) {
  const nearest = nearestTo(cloud, [u, v]);
  if (Math.hypot(nearest.u - u, nearest.v - v) > cloud.size[0] / 80) {
    throw new Error("The camera measured no depth there.");
  }
  return nearest.clone();
}

// Also where there is no depth, as on a thin rim. It starts from the nearest point's, which has the lens's distortion.
export function rayAt(cloud, [u, v]) {
  const nearest = nearestTo(cloud, [u, v]),
    eye = vectorOf(cloud.camera.position),
    rotation = quaternionOf(cloud.camera);
  const seen = nearest.clone().sub(eye).applyQuaternion(rotation.clone().conjugate());
  const way = seen.divideScalar(seen.z).add(
    vectorOf([(u - nearest.u) / cloud.focal[0], (v - nearest.v) / cloud.focal[1], 0]),
  );
  return new THREE.Ray(eye, way.applyQuaternion(rotation).normalize());
}

// Around the nearer, middle part of the cloud, so that a far wall does not shrink the rest.
export function cloudSphere({ points }) {
  const some = points.filter((_, i) => i % 16 === 0);
  const centre = new THREE.Vector3(...[..."xyz"].map((axis) => quantile(some.map((point) => point[axis]), 0.5)));
  return new THREE.Sphere(centre, Math.max(quantile(some.map((point) => point.distanceTo(centre)), 0.6), 0.05));
}

export function cloudShape({ geometry, camera }) {
  const look = new THREE.PointsMaterial({ size: 0.006, vertexColors: THREE.VertexColors });
  return group(new THREE.Points(geometry, look), placed(camera, axes(0.06)));
}
