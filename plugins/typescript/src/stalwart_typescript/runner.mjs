// Calls one exported function. The answer's file exists from the moment that the function starts.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";

const TRANSPORT =
  /^(OutcomeUnknown|TimeoutError|AbortError|ETIMEDOUT|ECONN\w+|EPIPE|E\w+UNREACH|UND_ERR_\w+)$/;

function inDoubt(error, depth = 0) {
  if (!(error instanceof Object) || depth > 20) return false;
  if ([error.name, error.constructor?.name, error.code].some((word) => TRANSPORT.test(word))) {
    return true;
  }
  const causes = [error.cause, ...(Array.isArray(error.errors) ? error.errors : [])];
  return causes.some((cause) => inDoubt(cause, depth + 1));
}

function returned(result) {
  const exact = (_, value) => {
    if (typeof value === "bigint") return String(value);
    if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError();
    return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
  };
  try {
    return JSON.stringify({ result }, exact);
  } catch {
    return '{"formless": true}';
  }
}

function thrown(error) {
  const unknown = inDoubt(error);
  const said = !unknown && [error?.name, error?.constructor?.name].includes("ToolSaid");
  return JSON.stringify(said ? { said: error.message } : { unknown, error: String(error?.stack ?? error) });
}

const request = await json(process.stdin);
for (const path of request.dates) {
  const holder = path.slice(0, -1).reduce((value, key) => value[key], request.arguments);
  holder[path.at(-1)] = new Date(holder[path.at(-1)]);
}
const given = request.slots.map(([takes, name]) => {
  if (takes !== "one") return takes === "all" ? request.arguments : request.context;
  return Object.hasOwn(request.arguments, name) ? request.arguments[name] : undefined;
});
const module = await import(request.file);
// tsx loads a file outside an ES package as CommonJS, whose exports may be only on `default`.
const target = module[request.name] ?? module.default[request.name];

writeFileSync(process.argv[2], "");
let answer;
try {
  answer = returned(await target(...given));
} catch (error) {
  answer = thrown(error);
}
writeFileSync(process.argv[2], answer);
process.exit(0); // an open pool or timer must not hold the answer up
