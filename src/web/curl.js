import { address, token } from "./client.js";

function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// curl gives meanings of its own to some characters of a form's values and file names.
function formFlag([name, value]) {
  if (typeof value === "string") {
    return `${/^[\w.,+-]*$/.test(value) ? "-F" : "--form-string"} ${quoted(`${name}=${value}`)}`;
  }
  const path = /^\w[\w.-]*$/.test(value.name) ? value.name : `"./${value.name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${quoted(`${name}=@${path}`)}`;
}

// The same call for a shell in the files' folder. The token stays out of it.
export function asCurl({ method, path, body }) {
  const words = ["curl"];
  if (method !== "POST" || !body) words.push(`-X ${method}`);
  if (token()) words.push('-H "Authorization: Bearer $PERCEPT_TOKEN"');
  if (body instanceof FormData) words.push(...[...body].map(formFlag));
  else if (body instanceof File) words.push(`--data-binary ${quoted(`@./${body.name}`)}`);
  else if (body) words.push(`--data-raw ${quoted(body)}`);
  const url = address(path);
  return [...words, ...(url.includes("[") ? ["--globoff"] : []), quoted(url)].join(" ");
}
