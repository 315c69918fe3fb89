// A level bin, from the pixels of the four inner corners of its rim.
import { quantile, rayAt } from "./cloud.js";
import { poseFromAxes, vectorOf } from "./solids.js";
import { Line3, Plane, Vector3 } from "./three.module.js";

const MIN_METRES = 0.01, FLOOR_BAND = 0.008, INSIDE = 0.45; // that share of a side, from the middle

// In order around their middle, however they were clicked.
export function aroundMiddle(pixels) {
  const [u, v] = [0, 1].map((axis) => pixels.reduce((sum, pixel) => sum + pixel[axis], 0) / pixels.length);
  return pixels.toSorted((a, b) => Math.atan2(a[1] - v, a[0] - u) - Math.atan2(b[1] - v, b[0] - u));
}

// The second highest of the sides' tops, since a neighbour may stand over one and the camera may miss the top of others.
function rimHeight(cloud, pixels, up) {
  const reach = cloud.size[0] / 100, at = new Vector3(), nearest = new Vector3();
  const tops = pixels.map((pixel, i) => {
    const side = new Line3(vectorOf(pixel), vectorOf(pixels[(i + 1) % 4]));
    const isNear = ({ u, v }) => side.closestPointToPoint(at.set(u, v, 0), true, nearest).distanceTo(at) < reach;
    return levelNear(cloud.points.filter(isNear).map((point) => point.dot(up)), 0.93);
  });
  const [, second] = tops.filter(Number.isFinite).sort((a, b) => b - a);
  if (second === undefined) throw new Error("The camera measured too little of that rim. Type the bin's sizes.");
  return second;
}

// The median of the heights about a quantile, which noise does not push outwards.
function levelNear(heights, share) {
  const rough = quantile(heights, share);
  return quantile(heights.filter((height) => Math.abs(height - rough) < FLOOR_BAND), 0.5);
}

// Gives `inner_size`, and the pose of the middle of its floor in the cloud's frame.
export function binFromOutline(cloud, clicked, upward) {
  const pixels = aroundMiddle(clicked), up = vectorOf(upward);
  const rim = rimHeight(cloud, pixels, up), level = new Plane(up, -rim);
  // A corner's own depth may be the wall's or the floor's, so only its ray counts.
  const [a, b, c, d] = pixels.map((pixel) => rayAt(cloud, pixel).intersectPlane(level, new Vector3()));
  if (!(a && b && c && d)) throw new Error("The camera does not look down on those corners.");
  const sides = [b.clone().sub(a).add(c).sub(d), d.clone().sub(a).add(c).sub(b)].map((sum) => sum.divideScalar(2));
  const [long, short] = sides.sort((one, other) => other.length() - one.length());
  const x = long.clone().setLength(long.x < 0 ? -1 : 1),
    y = up.clone().cross(x),
    length = long.length(),
    width = Math.abs(short.dot(y));
  const middle = a.clone().add(b).add(c).add(d).divideScalar(4);
  const isInside = (offset) => Math.abs(offset.dot(x)) < INSIDE * length && Math.abs(offset.dot(y)) < INSIDE * width;
  const inside = cloud.points.filter((point) => isInside(point.clone().sub(middle)));
  const height = rim - levelNear(inside.map((point) => point.dot(up)), 0.05);
  if (!(Math.min(width, height) > MIN_METRES)) throw new Error("Those corners are not the rim of anything hollow.");
  return { inner_size: [length, width, height], ...poseFromAxes(middle.addScaledVector(up, -height), x, up) };
}
