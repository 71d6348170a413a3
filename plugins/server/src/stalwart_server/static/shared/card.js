// A call that waits for a person.

import { exact, fill, h, newId } from "./dom.js";
import { Verbatim, encode } from "./http.js";
import { icon } from "./icons.js";
import { relative, t, time } from "./language.js";
import { button, chip, notice } from "./parts.js";

const ORIGIN_TONES = { outside: "bad", model: "open", typed: "good" };

function standing(call, forOperator) {
  if (call.kind === "unknown") return t("card.unknown");
  if (call.by === "user") return t(forOperator ? "card.theirs" : "card.user");
  return call.by === "operator" ? t("card.operator") : t("card.role", { role: call.by });
}

function row(argument, field) {
  const shown = h("bdi", argument.text.trim() ? exact(argument.text) : t("card.empty"));
  const origin = chip(t(`origin.${argument.origin}`), ORIGIN_TONES[argument.origin]);
  const name = h("th", { scope: "row" }, exact(argument.name));
  return h("tr", name, h("td.value", field ?? shown), h("td.origin", origin));
}

function editor(argument) {
  const long = argument.text.length > 48 || argument.text.includes("\n");
  const field = h(long ? "textarea" : "input", { "aria-label": argument.name, rows: long && 3 });
  field.value = argument.text;
  // A field changes line endings as it takes text, and that is no edit.
  return { argument, field, before: field.value };
}

function edits(editors) {
  const changed = editors.filter(({ field, before }) => field.value !== before);
  const read = ({ argument, field }) => {
    if (!argument.structured) return [argument.name, field.value];
    try {
      JSON.parse(field.value);
    } catch {
      throw new Error(t("card.notJson", { name: argument.name }));
    }
    return [argument.name, new Verbatim(field.value)];
  };
  return changed.length ? new Verbatim(encode(Object.fromEntries(changed.map(read)))) : undefined;
}

/** `decide(decision, edits)` throws if it was not taken. `decisions` are this person's. */
export function card(call, { decisions, decide, forOperator = false, about = null, note = null }) {
  const [rows, actions, problem, title] = [h("tbody"), h("fieldset.actions"), h("div"), newId()];

  async function send(decision, editors = []) {
    fill(problem);
    try {
      const changes = edits(editors);
      actions.disabled = true;
      await decide(decision, changes);
    } catch (error) {
      fill(problem, notice(error.message));
    } finally {
      actions.disabled = false;
    }
  }

  function show() {
    fill(
      rows,
      call.arguments.map((argument) => row(argument)),
    );
    fill(problem);
    const editable = !call.undoes && call.arguments.some((argument) => argument.editable);
    const choice = (name) =>
      name === "approve"
        ? [
            button(t("decide.approve"), () => send(name), "primary", "check"),
            editable && button(t("decide.edit"), edit, "", "edit"),
          ]
        : button(t(`decide.${name}`), () => send(name), name === "cancel_all" ? "quiet" : "");
    fill(actions, decisions.map(choice));
  }

  function edit() {
    const editors = call.arguments.filter((argument) => argument.editable).map(editor);
    const fieldOf = (argument) => editors.find((one) => one.argument === argument)?.field;
    const discard = () => {
      show();
      actions.elements[1].focus();
    };
    fill(
      rows,
      call.arguments.map((argument) => row(argument, fieldOf(argument))),
    );
    fill(
      actions,
      button(t("decide.edited"), () => send("approve", editors), "primary", "check"),
      button(t("decide.discard"), discard),
    );
    editors[0].field.focus();
  }

  // The second half of a double click must not land on the card that took this one's place.
  actions.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
  show();
  const columns = ["argument", "value", "origin"].map((name) =>
    h("th", { scope: "col" }, t(`card.${name}`)),
  );
  const expiry =
    call.expires_at &&
    time(call.expires_at, t("card.expires", { when: relative(call.expires_at) }));
  const lasting = call.undo.kind === "irreversible" ? "lasting" : "";
  return h(
    `div.card.${call.kind}`,
    { role: "group", "aria-labelledby": title },
    h(
      "div.card-head",
      h("p.standing", icon(call.kind === "unknown" ? "ask" : "clock"), standing(call, forOperator)),
      expiry,
    ),
    h(
      "div.card-body",
      h(
        "div.question",
        h("h2", { id: title }, exact(call.wording)),
        !call.wording.includes(call.tool) && h("code.muted", call.tool),
      ),
      about,
      call.arguments.length > 0 && h("table.arguments", h("thead", h("tr", columns)), rows),
      h(
        "dl.terms",
        h(
          "div",
          h("dt.label", t("card.why")),
          call.reasons.map((reason) => h("dd", reason)),
        ),
        h(
          "div",
          h("dt.label", t("card.undo")),
          h(`dd.${lasting}`, t(`undo.${call.undo.kind}`, call.undo)),
        ),
      ),
      note && notice(note, "plain"),
      problem,
      decisions.length > 0 && actions,
    ),
  );
}
