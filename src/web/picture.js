// A picture that can be clicked and dragged on. Places are pixels of the frame, whatever size it is shown at.
import { html, svg } from "./dom.js";

// Gives an element with `mark(layer, ...shapes)`. `onClick` gets [u, v], and `onDrag` gets [u, v, width, height].
export function markablePicture(url, [width, height], description, { onClick, onDrag }) {
  const sheet = svg("svg", { viewBox: `-0.5 -0.5 ${width} ${height}` }), layers = new Map();
  const element = html(
    "div",
    { class: "picture" },
    html("img", { src: url, alt: description, draggable: "false" }),
    sheet,
  );
  let start = null;

  function pixelOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
    return [Math.min(Math.max(Math.round(x), 0), width - 1), Math.min(Math.max(Math.round(y), 0), height - 1)];
  }
  function boxTo(event) {
    const [u, v] = pixelOf(event), across = Math.abs(u - start[0]) + 1, down = Math.abs(v - start[1]) + 1;
    return Math.min(across, down) > width / 60 ? [Math.min(u, start[0]), Math.min(v, start[1]), across, down] : null;
  }
  function mark(name, ...shapes) {
    if (!layers.has(name)) layers.set(name, sheet.appendChild(svg("g", { class: name })));
    layers.get(name).replaceChildren(...shapes.flat().filter(Boolean));
  }

  sheet.addEventListener("pointerdown", (event) => {
    start = pixelOf(event);
    sheet.setPointerCapture(event.pointerId);
  });
  sheet.addEventListener("pointermove", (event) => start && onDrag && mark("dragged", boxMark(boxTo(event))));
  sheet.addEventListener("pointerup", (event) => {
    const box = start && onDrag && boxTo(event);
    if (box) onDrag(box);
    else if (start) onClick(pixelOf(event));
    start = null;
    mark("dragged");
  });
  const dot = ([cx, cy]) => svg("circle", { cx, cy, r: width / 160 });
  return Object.assign(element, { mark, dot });
}

export function boxMark(box) {
  return box && svg("rect", { x: box[0] - 0.5, y: box[1] - 0.5, width: box[2], height: box[3] });
}
