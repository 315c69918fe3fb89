// The daemon's own OpenAPI document, from which the form and the reference are made.
import { read } from "./client.js";

let described = null;

export async function apiDocument() {
  return (described ??= await read("/openapi.json"));
}

export async function operations() {
  return Object.entries((await apiDocument()).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const content = operation.requestBody?.content ?? {};
      return {
        ...operation,
        path,
        method: method.toUpperCase(),
        files: Object.entries(content["multipart/form-data"]?.schema.properties ?? {}),
        bodySchema: content["application/json"]?.schema,
        isReadable: Boolean(methods.get?.responses[200]?.content?.["application/json"]),
        takesBareFile: Object.keys(content).join() === "application/octet-stream",
      };
    })
  );
}
