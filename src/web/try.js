// A form for any call that sends something.
import { call, read } from "./client.js";
import { asCurl } from "./curl.js";
import { card, html, jsonBlock, problemNote } from "./dom.js";
import { operations } from "./operations.js";
import { resultCard } from "./result.js";

const RARE =
  /^(image_|depth_(format|size)|captured_at|max_age_ms|deadline_ms|stream|include|crf_|robot_pose|frame|roi|tag)/;
const COLLECTIONS = { camera: "cameras", gripper: "grippers", object: "objects", map: "maps", model: "models" };
const EXAMPLES = {
  putCamera: { width: 640, height: 480, intrinsics: [525, 525, 319.5, 239.5], depth_scale: 0.001 },
  putGripper: { max_opening: 0.085, finger_width: 0.02, finger_thickness: 0.01, finger_length: 0.05, clearance: 0.002 },
};

function suggestions(name) {
  const list = html("datalist", { id: `known-${name}` });
  read(`/v1/${COLLECTIONS[name]}`).then(
    (page) => list.append(...page[COLLECTIONS[name]].map((item) => html("option", { value: item.name }))),
    () => list.remove(),
  );
  return list;
}

function optionField({ name, schema, description, in: place }) {
  const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  const shared = { name, "data-place": place, required: place === "path" };
  const control = choices
    ? html(
      "select",
      shared,
      html("option", { value: "" }, schema.default === undefined ? "" : `(${schema.default})`),
      choices.map((choice) => html("option", {}, choice)),
    )
    : html("input", {
      ...shared,
      placeholder: schema.default,
      list: `known-${name}`,
      autocapitalize: "off",
      spellcheck: "false",
    });
  const choiceNote = schema.items?.enum && ` Of: ${schema.items.enum.join(", ")}.`;
  return html(
    "label",
    {},
    name,
    control,
    name in COLLECTIONS && suggestions(name),
    html("small", {}, description, choiceNote),
  );
}

function fileField([name, schema]) {
  const control = html("input", { type: "file", name, multiple: schema.type === "array" });
  return html("label", {}, `${name} (drop a file)`, control, html("small", {}, schema.description));
}

function fieldsOf(operation) {
  const options = operation.parameters.filter((option) => option.in !== "header");
  const rare = options.filter(({ name }) => RARE.test(name));
  const files = operation.takesBareFile ? [["file", {}]] : operation.files;
  const example = JSON.stringify(EXAMPLES[operation.operationId] ?? {}, null, 1).replace(/\n +(?=[\d\]])/g, " ");
  return [
    html("p", {}, operation.summary),
    files.length > 0 && html("div", { class: "fields" }, files.map(fileField)),
    html("div", { class: "fields" }, options.filter((option) => !rare.includes(option)).map(optionField)),
    operation.bodySchema &&
    html("label", {}, "JSON", html("textarea", { name: "json", rows: 9, spellcheck: "false" }, example)),
    rare.length > 0 &&
    html("details", {}, html("summary", {}, "More options"), html("div", { class: "fields" }, rare.map(optionField))),
  ];
}

function requestFrom(form, operation) {
  const request = { method: operation.method, path: operation.path, body: form.elements.json?.value };
  const parts = new FormData();
  const query = new URLSearchParams();
  for (const control of form.querySelectorAll("[type=file], [data-place]")) {
    const value = control.value.trim();
    if (control.files) { for (const file of control.files) parts.append(control.name, file); }
    else if (control.dataset.place === "path") {
      request.path = request.path.replace(`{${control.name}}`, encodeURIComponent(value || control.name.toUpperCase()));
    } else if (value) (operation.files.length ? parts : query).append(control.name, value);
  }
  if (operation.files.length && [...parts].length) request.body = parts;
  if (operation.takesBareFile) request.body = parts.get("file");
  if ([...query].length) request.path += `?${query}`;
  return request;
}

async function send(operation, { path, ...request }, output) {
  output.replaceChildren(html("p", {}, "Waiting for the answer…"));
  try {
    const answer = await (await call(path, request)).json();
    output.replaceChildren(operation["x-task"] ? await resultCard(answer) : card("Done", jsonBlock(answer)));
  } catch (error) {
    output.replaceChildren(card("Refused", problemNote(error)));
  }
}

// The Clipboard API is closed to pages that come over plain HTTP from another machine.
function copy(element, button) {
  getSelection().selectAllChildren(element);
  button.textContent = document.execCommand("copy") ? "Copied" : "Copy it by hand";
  setTimeout(() => (button.textContent = "Copy as curl"), 1500);
}

async function build() {
  const offered = (await operations()).filter(({ method }) => method === "POST" || method === "PUT");
  const chooser = html(
    "select",
    { id: "call" },
    offered.map(({ method, path }) => html("option", {}, `${method} ${path}`)),
  );
  const fields = html("div", { class: "stack" });
  const command = html("pre", { id: "curl", tabindex: 0 });
  const output = html("div", { id: "answer", "aria-live": "polite" });
  const copier = html("button", { type: "button", click: () => copy(command, copier) }, "Copy as curl");
  const form = html(
    "form",
    { class: "card" },
    html("label", {}, "Call", chooser),
    fields,
    html("div", { class: "row" }, html("button", { class: "primary" }, "Send"), copier),
    command,
  );
  const chosen = () => offered[chooser.selectedIndex];

  // A frame and its options usually serve the next call too.
  function lay() {
    const before = new Map([...fields.querySelectorAll("input")].map((control) => [control.name, control]));
    fields.replaceChildren(...fieldsOf(chosen()).filter(Boolean));
    for (const control of fields.querySelectorAll("input")) {
      if (control.files && before.has(control.name)) control.files = before.get(control.name).files;
      else if (/^(intrinsics|depth_scale|camera|map)$/.test(control.name)) {
        control.value = before.get(control.name)?.value ?? "";
      }
    }
  }
  const showCommand = () => (command.textContent = asCurl(requestFrom(form, chosen())));
  chooser.addEventListener("change", lay);
  form.addEventListener("change", showCommand);
  fields.addEventListener("input", showCommand);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(chosen(), requestFrom(form, chosen()), output);
  });
  lay();
  showCommand();
  return html("div", { class: "halves" }, form, output);
}

let page = null;

export async function tryPage() {
  return (page ??= await build());
}
