// A page that a plugin adds.

import { h } from "../shared/dom.js";
import { get, post } from "../shared/http.js";
import { language, t, time } from "../shared/language.js";
import { button, notice } from "../shared/parts.js";
import { header, panel, sure, table } from "./blocks.js";

export async function added(view) {
  const { page } = view.query;

  function control({ label, action, key, confirm }) {
    const node = button(label, async () => {
      if (confirm && !(await sure(confirm, t("confirm")))) return;
      node.disabled = true;
      await post("api/act", { page, action, key, language }).then(
        ({ told }) => view.tell(told || t("status.done"), "good"),
        (error) => view.tell(error.message, "bad"),
      );
      node.disabled = false;
    });
    return node;
  }

  function cell({ text, time: at, buttons }) {
    if (buttons) return buttons.length > 0 && h("div.actions", buttons.map(control));
    return at ? time(at) : h("span.lines", text);
  }

  const makers = {
    note: ({ text, tone }) => notice(text, tone),
    table: ({ title, columns, rows, empty }) =>
      panel(
        title,
        table(
          columns,
          rows.map((row) => row.map(cell)),
          empty,
        ),
      ),
    facts: ({ title, items, buttons }) =>
      panel(
        title,
        h(
          "dl.facts",
          items.map(([name, value]) => [h("dt.muted", name), h("dd", cell(value))]),
        ),
        cell({ buttons }),
      ),
  };
  const { title, blocks } = await get("api/page", { page, language });
  return [
    [title, () => header(title)],
    view.slot,
    ...blocks.map((block) => [block, () => makers[block.kind](block)]),
  ];
}
