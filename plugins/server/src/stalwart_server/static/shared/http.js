import { page } from "./dom.js";
import { t } from "./language.js";

export class Failure extends Error {
  constructor({ code = "offline", error = t("offline") } = {}) {
    const known = ["unauthorized", "rate_limited", "too_large"].includes(code);
    super(known ? t(`error.${code}`) : error);
    this.code = code;
  }
}

/** JSON that is sent as it was written, so that no number is rounded on the way. */
export class Verbatim {
  constructor(json) {
    this.json = json;
  }
}

export function encode(fields) {
  const pairs = Object.entries(fields).filter(([, value]) => value !== undefined);
  const written = (value) => (value instanceof Verbatim ? value.json : JSON.stringify(value));
  return `{${pairs.map(([name, value]) => `${JSON.stringify(name)}:${written(value)}`).join()}}`;
}

/** The response, or a Failure. With `fields` it is a POST. */
export async function request(path, fields) {
  const headers = { "Content-Type": "application/json" };
  const options = fields && { method: "POST", headers, body: encode(fields) };
  const response = await fetch(`${page.base}/${path}`, options).catch(() => null);
  if (response?.ok) return response;
  throw new Failure(await response?.json().catch(() => undefined));
}

async function json(answer) {
  const response = await answer;
  return response.json().catch(() => Promise.reject(new Failure()));
}

export const get = (path, query = {}) => json(request(`${path}?${new URLSearchParams(query)}`));
export const post = (path, fields = {}) => json(request(path, fields));
