// Every route, with its options and the fields of its answer.
import { disclosure, html, table } from "./dom.js";
import { apiDocument, operations } from "./operations.js";

const nameOf = (schema) => schema.$ref?.split("/").pop();

function kindOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.enum ?? schema.anyOf) return (schema.enum ?? schema.anyOf.map(kindOf)).join(" | ");
  if (schema.type === "array") return `list of ${kindOf(schema.items)}`;
  const range = schema.maximum !== undefined && schema.maximum < 1e6 ? `, ${schema.minimum} to ${schema.maximum}` : "";
  return [schema.const ?? schema.type ?? "any"].flat().join(" | ") + range;
}

function propertiesOf(schema, schemas) {
  if (schema.$ref) return propertiesOf(schemas[nameOf(schema)], schemas);
  return Object.assign({}, ...(schema.allOf ?? []).map((part) => propertiesOf(part, schemas)), schema.properties);
}

function fieldTable(title, schema, schemas) {
  const rows = Object.entries(propertiesOf(schema, schemas)).map(([name, field]) => {
    const inner = field.items ?? field.anyOf?.[0] ?? field;
    const hasFields = Object.keys(propertiesOf(inner, schemas)).length > 0;
    const kind = hasFields ? disclosure(kindOf(field), () => fieldTable("field", inner, schemas)) : kindOf(field);
    return [html("code", {}, name), kind, field.description ?? schemas[nameOf(field)]?.description];
  });
  return table([title, "type", "meaning"], rows);
}

function describe(operation, schemas) {
  const answer = operation.responses[200]?.content["application/json"]?.schema;
  const rows = [
    ...operation.files.map(([name, schema]) => [html("code", {}, name), "file", "", schema.description]),
    ...operation.parameters.map((
      { name, schema, description, in: place },
    ) => [html("code", {}, name), kindOf(schema), String(schema.default ?? ""), description ?? `In the ${place}.`]),
  ];
  return html(
    "div",
    { class: "stack" },
    rows.length > 0 && table(["option", "type", "default", "meaning"], rows),
    operation.bodySchema && fieldTable("body", operation.bodySchema, schemas),
    answer && fieldTable("answer", answer, schemas),
    html(
      "small",
      {},
      `Answers ${Object.keys(operation.responses).filter(Number).join(" or ")}, or a problem document.`,
    ),
  );
}

export async function referencePage() {
  const { info, components } = await apiDocument();
  const entries = (await operations()).map((operation) =>
    disclosure(
      [html("code", {}, `${operation.method} ${operation.path}`), " ", html("small", {}, operation.summary)],
      () => describe(operation, components.schemas),
    )
  );
  return html(
    "section",
    { class: "card" },
    html("h2", {}, `API ${info.version}`),
    html("p", {}, info.description, " Tools can read the same from /openapi.json."),
    entries,
  );
}
