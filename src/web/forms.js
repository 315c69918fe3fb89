// Fields and buttons for people. Lengths are typed in millimetres, and read as the API's metres.
import { html, problemNote } from "./dom.js";

// A field is its label's element, with `get` and `set` for its value.
function labelled(label, control, hint, get, set) {
  return Object.assign(html("label", {}, label, control, hint && html("small", {}, hint)), { get, set });
}

export function textField(label, name, value = "", hint = "") {
  const control = html("input", { name, value, autocapitalize: "off", autocomplete: "off", spellcheck: "false" });
  return labelled(label, control, hint, () => control.value.trim(), (text) => (control.value = text ?? ""));
}

export function nameField(value) {
  const field = textField("Name", "name", value, "Letters, digits, _ . and -");
  Object.assign(field.control, { required: true, pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}" });
  return field;
}

// A number that was not touched comes back exactly, however it was rounded for show. An empty one is undefined.
export function numberField(label, name, value, { scale = 1, hint = "", optional = false, decimals = 6 } = {}) {
  const control = html("input", { name, type: "number", step: "any", required: !optional });
  let exact, shown;
  function set(number) {
    exact = number;
    shown = control.value = number === undefined ? "" : String(Number((number * scale).toFixed(decimals)));
  }
  const typed = () => (control.value === "" ? undefined : Number((control.valueAsNumber / scale).toPrecision(12)));
  set(value);
  return labelled(label, control, hint, () => (control.value === shown ? exact : typed()), set);
}

export function lengthField(label, name, metres, options = {}) {
  return numberField(`${label} (mm)`, name, metres, { scale: 1000, decimals: 2, ...options });
}

// `choices` are texts, or pairs of a value and its text.
export function choiceField(label, name, choices, value, hint = "") {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const control = html("select", { name }, pairs.map(([value, text]) => html("option", { value }, text)));
  const set = (chosen) => pairs.some(([known]) => known === chosen) && (control.value = chosen);
  set(value);
  return labelled(label, control, hint, () => control.value, set);
}

export function switchField(label, name, checked = false) {
  const control = html("input", { name, type: "checkbox", checked });
  const field = html("label", { class: "switch" }, control, label);
  return Object.assign(field, { get: () => control.checked, set: (on) => (control.checked = on) });
}

export function fileField(label, name, hint = "", multiple = false) {
  const control = html("input", { name, type: "file", multiple });
  return labelled(label, control, hint, () => [...control.files], () => (control.value = ""));
}

export function fields(...children) {
  return html("div", { class: "fields" }, children);
}

// Several numbers on one line.
export function listField(members) {
  return Object.assign(html("div", { class: "numbers" }, members), {
    get: () => members.map((member) => member.get()),
    set: (values) => members.forEach((member, i) => member.set(values?.[i])),
  });
}

export function lengthsField(labels, name, values, options) {
  return listField(labels.map((label, i) => lengthField(label, `${name}_${i}`, values?.[i], options)));
}

// Where the outcome of some work is told. `run` shows the text that the work returns, or its error.
export function statusLine() {
  const line = html("div", { class: "outcome", role: "status" });
  line.run = async (work) => {
    line.replaceChildren(html("p", {}, "Working…"));
    line.ariaBusy = "true";
    try {
      const text = await work();
      line.replaceChildren(text ? html("p", { class: "good" }, text) : "");
    } catch (error) {
      line.replaceChildren(problemNote(error));
    }
    line.ariaBusy = null;
    if (line.textContent) line.scrollIntoView({ block: "nearest" });
  };
  return line;
}

export function button(text, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, text);
}

// Its outcome stands right under its button. `beside` are more buttons.
export function actionForm(action, work, children, ...beside) {
  const status = statusLine();
  function submit(event) {
    event.preventDefault();
    if (!status.ariaBusy) status.run(work);
  }
  const buttons = html("div", { class: "row" }, html("button", { class: "primary" }, action), beside);
  return Object.assign(html("form", { submit }, children, buttons, status), { status });
}
