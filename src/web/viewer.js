// A 3-D view that can be turned, moved and zoomed. It is drawn only when something changes.
import { cloudShape, cloudSphere } from "./cloud.js";
import { html } from "./dom.js";
import { button } from "./forms.js";
import { OrbitControls } from "./OrbitControls.js";
import { across, axes, group, vectorOf } from "./solids.js";
import * as THREE from "./three.module.js";

const FIELD_DEGREES = 40, CLICK_PIXELS = 5;

// Browsers allow a page only a few WebGL contexts, so one draws every view.
let renderer = null;

function release(object) {
  object.traverse((part) => part.geometry?.dispose());
}

function drawInto(canvas, scene, camera) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (!width) return release(scene);
  renderer ??= new THREE.WebGLRenderer({ antialias: true });
  Object.assign(canvas, { width, height });
  camera.aspect = width / height;
  camera.updateProjectionMatrix();
  renderer.setSize(width, height, false);
  renderer.render(scene, camera);
  canvas.getContext("2d").drawImage(renderer.domElement, 0, 0);
}

// Gives a figure with `show(layer, ...objects)`, `lookAt(sphere)` and `onPick(object, handler)`.
export function viewer(caption, up = [0, 0, 1], ...buttons) {
  const canvas = html("canvas", { role: "img", "aria-label": caption, tabindex: 0 });
  const scene = Object.assign(new THREE.Scene(), { background: new THREE.Color(0x20262b) });
  const camera = new THREE.PerspectiveCamera(FIELD_DEGREES, 1, 0.002, 200), layers = new Map();
  const lamp = new THREE.DirectionalLight(0xffffff, 0.65);
  camera.up.fromArray(up);
  camera.add(lamp, lamp.target);
  lamp.position.set(0.4, 0.7, 1);
  scene.add(camera, new THREE.AmbientLight(0xffffff, 0.5));
  const controls = Object.assign(new OrbitControls(camera, canvas), { screenSpacePanning: true });
  let isDue = false, home = null;

  function draw() {
    isDue = false;
    try {
      drawInto(canvas, scene, camera);
      canvas.dataset.shows = [...layers].filter(([, layer]) => layer.children.length).map(([name]) => name).join(" ");
    } catch (error) {
      canvas.replaceWith(html("p", { class: "bad" }, `This browser cannot draw in 3-D. ${error.message}`));
    }
  }
  function redraw() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }
  function show(name, ...objects) {
    if (layers.has(name)) scene.remove(layers.get(name)) && release(layers.get(name));
    scene.add(layers.set(name, group(objects)).get(name));
    redraw();
  }
  // From `rise` radians above the horizon.
  function lookAt(sphere, rise = 0.65) {
    const side = across(camera.up).applyAxisAngle(camera.up, -1.1);
    const way = side.multiplyScalar(Math.cos(rise)).addScaledVector(camera.up, Math.sin(rise));
    home = sphere;
    controls.target.copy(sphere.center);
    camera.position.copy(sphere.center).addScaledVector(way, sphere.radius / Math.sin(FIELD_DEGREES * Math.PI / 360));
    controls.update();
    redraw();
  }
  // The handler gets the point that was clicked on the mesh, and its normal on the viewer's side.
  function onPick(mesh, handler) {
    let start;
    canvas.addEventListener("pointerdown", (event) => (start = event));
    canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y, button }) => {
      if (button !== 0 || !start || Math.hypot(x - start.offsetX, y - start.offsetY) > CLICK_PIXELS) return;
      const caster = new THREE.Raycaster();
      caster.setFromCamera({ x: 2 * x / canvas.clientWidth - 1, y: 1 - 2 * y / canvas.clientHeight }, camera);
      const [hit] = caster.intersectObject(mesh), normal = hit?.face.normal.clone();
      if (hit) handler(hit.point, normal.dot(caster.ray.direction) > 0 ? normal.negate() : normal);
    });
  }

  controls.addEventListener("change", redraw);
  new ResizeObserver(redraw).observe(canvas);
  const views = [button("Side", () => lookAt(home)), button("Top", () => lookAt(home, 1.56)), buttons];
  const legend = html("figcaption", {}, `${caption} x is red, y green and z blue. Drag to turn, and scroll to zoom.`);
  const figure = html("figure", { class: "stack" }, canvas, html("div", { class: "row" }, views), legend);
  return Object.assign(figure, { show, lookAt, onPick });
}

// A view of clouds in their answer's frame. The robot's has its base, and a grid at z = 0.
export function cloudViewer(clouds, answer) {
  const near = cloudSphere(clouds[0]), isRobots = answer.frame === "robot";
  const corners = [new THREE.Vector3(), vectorOf(clouds[0].camera.position), near.center];
  const whole = new THREE.Sphere().setFromPoints(corners);
  whole.radius += near.radius / 2;
  const caption = isRobots ? "In the robot's frame, with a grid of 100 mm at z = 0." : "In the camera's frame.";
  const zooms = [button("Near", () => view.lookAt(near)), button("Whole cell", () => view.lookAt(whole))];
  const view = viewer(caption, answer.up ?? (isRobots ? [0, 0, 1] : [0, 0, -1]), zooms);
  view.show("cloud", clouds.map(cloudShape));
  view.show("base", isRobots && [axes(0.15), new THREE.GridHelper(4, 40, 0x46505a, 0x46505a).rotateX(Math.PI / 2)]);
  view.lookAt(near);
  return view;
}
