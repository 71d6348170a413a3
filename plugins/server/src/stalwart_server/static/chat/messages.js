// The entries of a conversation.

import { announce, fill, h, page } from "../shared/dom.js";
import { icon, iconButton, logo } from "../shared/icons.js";
import { t } from "../shared/language.js";
import { argumentsOf, notice, rollbackPanel, statusChip, toneOf } from "../shared/parts.js";
import { citations, prose, sourceList, uncited } from "./sources.js";

const CALLOUTS = { refused: "refuse", failed: "alert", cancelled: "close" };

export function said({ role = "user", text }) {
  const who = h("span.unseen", `${t(role === "user" ? "you" : "instruction")}: `);
  return h(`li.entry.${role}`, who, h("p.bubble", { dir: "auto" }, text));
}

function fromAgent(kind, ...children) {
  const who = h("span.unseen", `${page.title}: `);
  return h(`li.entry.assistant.${kind}`, logo(), h("div.content", who, children));
}

export function decided({ decision, by }) {
  const who = by === "operator" && t("byOperator");
  const glyph = { approve: "check", done: "check", retry: "undo" }[decision] ?? "close";
  return h(
    "li.entry.decision",
    h(`p.chip.${toneOf(decision)}`, icon(glyph), t(`decided.${decision}`), who),
  );
}

export const framed = (card) => fromAgent("asks", card);

function callList(calls) {
  const item = (call) =>
    h(
      "li",
      h("code", call.tool),
      h("span.muted", argumentsOf(call.texts)),
      statusChip(call.status),
    );
  return calls.length > 0 && h("ul.calls", calls.map(item));
}

/** A reply that is still being made. */
export function underWay({ text, calls, stopping }) {
  const dots = h("span.dots", { "aria-hidden": "true" }, h("i"), h("i"), h("i"));
  const state = h("p.working.muted", dots, t(stopping ? "stopping" : "working"));
  return fromAgent("live", callList(calls), text.trim() && prose(text.trim()), state);
}

function thumbs(entry, chosen, rate, told) {
  const press = (thumb) => async () => {
    try {
      await rate(entry.run, thumb);
      for (const [name, node] of pair) node.setAttribute("aria-pressed", name === thumb);
      fill(told, notice(t("thanks"), "good"));
    } catch (error) {
      fill(told, notice(error.message, "plain"));
    }
    announce(told.textContent);
  };
  const pair = ["up", "down"].map((thumb) => {
    const state = { "aria-pressed": String(thumb === chosen) };
    return [thumb, iconButton(thumb, t(`thumb.${thumb}`), press(thumb), state)];
  });
  return pair.map(([, node]) => node);
}

function details({ calls, sources }) {
  if (!calls.length && !sources.length) return [];
  const panel = h(
    "div.details",
    { hidden: true },
    calls.length > 0 && h("p.label", t("calls")),
    callList(calls),
    sourceList(sources),
  );
  const onclick = () => {
    panel.hidden = !panel.hidden;
    toggle.setAttribute("aria-expanded", !panel.hidden);
  };
  const attributes = { type: "button", "aria-expanded": "false", onclick };
  const tools = [
    ...new Set(
      sources
        .filter(({ file }) => !file)
        .map(({ tool }) => tool)
        .filter(Boolean),
    ),
  ];
  const kind = sources.some(({ origin }) => origin === "outside") ? "outside" : "tool";
  const label = tools.length === 1 ? t(`source.${kind}`, { where: tools[0] }) : t("details");
  const toggle = h("button.button.quiet", attributes, icon("info"), label);
  return [toggle, panel];
}

/** `rate` is given only for the last reply of a run. */
export function reply(entry, chosen, rate) {
  const rolledBack = rollbackPanel(entry.calls);
  const text = prose(uncited(entry), entry.sources);
  const glyph = CALLOUTS[entry.status] && (rolledBack ? "undo" : CALLOUTS[entry.status]);
  const heading = t(rolledBack ? "rollback.title" : `status.${entry.status}`);
  const body = glyph
    ? h(`div.callout.${toneOf(entry.status)}`, icon(glyph), h("div", h("p.heading", heading), text))
    : text;
  const [toggle, panel] = details(entry);
  const told = h("div.told");
  const tools = [toggle, rate && thumbs(entry, chosen, rate, told)].filter(Boolean);
  return fromAgent(
    entry.status,
    body,
    rolledBack,
    citations(entry.sources),
    tools.length > 0 && h("div.tools", tools),
    panel,
    told,
  );
}
