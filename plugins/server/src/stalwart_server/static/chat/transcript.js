// A conversation as the items of a list, each with the data that it is drawn from.

import { card } from "../shared/card.js";
import { decided, framed, reply, said, underWay } from "./messages.js";
import { fieldSources } from "./sources.js";

function decisionsFor(call) {
  if (call.kind === "unknown") return [];
  return call.decisions.filter((decision) => call.by === "user" || decision !== "approve");
}

/** A card asks its own question, so the text above it need not. */
function withoutQuestions(entry, waits) {
  const asked = (line) => waits.some(({ wording }) => line.includes(wording));
  const text = entry.text
    .split("\n")
    .filter((line) => !asked(line))
    .join("\n")
    .trim();
  return { ...entry, text };
}

export function transcript(conversation, afterDecision) {
  const { state, live, stopping, steered } = conversation;
  const entries = live ? state.history.slice(0, live.known) : state.history;
  const lastOfRun = new Map(entries.map((entry) => [entry.run, entry]));
  const working = (data) => [data, () => underWay(data)];
  const spoken = (data) => [data, () => said(data)];

  function cardOf(call) {
    const decide = (decision, edits) =>
      conversation.decide(call, decision, edits).then(afterDecision);
    return [call, () => framed(card(call, { decisions: decisionsFor(call), decide }))];
  }

  function itemsOf(entry) {
    if (entry.role !== "assistant") return [spoken(entry)];
    if (!entry.status) return [working({ text: "", calls: entry.calls, stopping })];
    const last = lastOfRun.get(entry.run) === entry;
    const waits = last ? state.pending.filter(({ run }) => run === entry.run) : [];
    const made = lastOfRun.get(entry.run).calls;
    const sources = entry.sources.length ? entry.sources : fieldSources(entry.text, made);
    const shown = { ...withoutQuestions(entry, waits), sources };
    const rate = last && !waits.length && ((run, thumb) => conversation.rate(run, thumb));
    const make = () =>
      reply(waits.length ? { ...shown, calls: [] } : shown, state.thumbs[entry.run], rate);
    return [...(shown.text ? [[[shown, Boolean(rate)], make]] : []), ...waits.map(cardOf)];
  }

  const decisions = [...state.decisions];
  const items = entries.flatMap((entry) => {
    const earlier = decisions.filter(({ at }) => new Date(at) <= new Date(entry.at));
    decisions.splice(0, earlier.length);
    return [...earlier.map((one) => [one, () => decided(one)]), ...itemsOf(entry)];
  });
  // A call can outlast its words: after a crash, or once the thread has started afresh.
  const placed = (call) => lastOfRun.get(call.run)?.status;
  if (!live) items.push(...state.pending.filter((call) => !placed(call)).map(cardOf));
  if (live) items.push(spoken({ text: live.input }));
  items.push(...steered.map(spoken));
  if (live && conversation.running)
    items.push(working({ text: live.text, calls: live.calls, stopping }));
  return items;
}
