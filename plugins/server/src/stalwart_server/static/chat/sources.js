// A reply's text, with the source of each value.

import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { t } from "../shared/language.js";

function told(source) {
  const parts = source.file ? [source.file, source.place] : [source.tool, source.field];
  const where = parts.filter(Boolean).join(" › ") || t("source.brief");
  return t(`source.${source.origin}`, { where });
}

const isWord = (character) => /[\p{L}\p{N}]/u.test(character ?? "");

function find(text, value, from) {
  for (let at = text.indexOf(value, from); at >= 0; at = text.indexOf(value, at + 1)) {
    if (!isWord(text[at - 1]) && !isWord(text[at + value.length])) return at;
  }
  return -1;
}

/** Sources come in the order of the text, so that equal values each get their own. */
function spans(text, sources) {
  const found = [];
  for (const source of sources.filter(({ value }) => value && value.length <= 80)) {
    const at = find(text, source.value, found.at(-1)?.end ?? 0);
    if (at >= 0) found.push({ start: at, end: at + source.value.length, source });
  }
  return found;
}

/** With `fields`, the key of each `key: value` line is set apart. */
export function prose(text, sources = [], fields = false) {
  const keys = fields ? [...text.matchAll(/^[ -]*[\w.-]{1,40}:(?=\s)/gm)] : [];
  const marks = [
    ...keys.map(({ index, 0: key }) => ({ start: index, end: index + key.length })),
    ...spans(text, sources),
  ].sort((one, other) => one.start - other.start);
  const pieces = [];
  let place = 0;
  for (const { start, end, source } of marks) {
    if (start < place) continue;
    const words = text.slice(start, end);
    const kind = source?.origin === "untraced" ? "untraced" : "traced";
    pieces.push(text.slice(place, start));
    pieces.push(source ? h(`span.${kind}`, { title: told(source) }, words) : h("span.key", words));
    place = end;
  }
  return h("p.prose", { dir: "auto" }, pieces, text.slice(place));
}

export function citations(sources) {
  const cited = sources.filter(({ file }) => file);
  const names = new Set(cited.map(({ file, place }) => [file, place].filter(Boolean).join(" › ")));
  const items = [...names].map((name) => h("li", icon("file"), name));
  return items.length > 0 && h("ul.citations", { "aria-label": t("citations") }, items);
}

export function sourceList(sources) {
  const item = (source) => h("li", h("span.quoted", source.value), h("span.muted", told(source)));
  return sources.length > 0 && [h("p.label", t("sources")), h("ul.sources", sources.map(item))];
}
