// The list of conversations. On a narrow screen it is a drawer.

import { h, page, reconcile } from "../shared/dom.js";
import { get } from "../shared/http.js";
import { iconButton, logo } from "../shared/icons.js";
import { relative, t } from "../shared/language.js";
import { appearance, button } from "../shared/parts.js";

export function sidebar(fresh, cover) {
  const list = h("ul.threads");
  let threads = [];

  function drawer(open) {
    if (node.classList.contains("shown") === open) return;
    node.classList.toggle("shown", open);
    opener.setAttribute("aria-expanded", open);
    cover(open);
    (open ? closer : opener).focus();
  }

  const opener = iconButton("menu", t("conversations"), () => drawer(true), {
    "aria-expanded": "false",
  });
  const closer = iconButton("close", t("dismiss"), () => drawer(false));
  const begin = () => {
    drawer(false);
    fresh();
  };
  const node = h(
    "nav.sidebar",
    { "aria-label": t("conversations"), onkeydown: ({ key }) => key === "Escape" && drawer(false) },
    h("div.top", h("p.brand", logo(), page.title), closer),
    button(t("newConversation"), begin, "", "plus"),
    list,
    page.user && h("p.who.muted", page.user),
    appearance(),
  );
  matchMedia("(width < 52rem)").addEventListener("change", () => drawer(false));

  function item({ threadId, title, attention }, when, current) {
    const href = `#${encodeURIComponent(threadId)}`;
    const mark = attention && h("span.dot", { role: "img", "aria-label": t("needsAttention") });
    return h(
      "li",
      h(
        "a",
        { href, "aria-current": current && "page", onclick: () => drawer(false) },
        h("span.title", title || t("untitled")),
        mark,
        h("span.when", when),
      ),
    );
  }

  return {
    nodes: [node, h("div.shade", { onclick: () => drawer(false) })],
    opener,
    titleOf: (id) => threads.find(({ threadId }) => threadId === id)?.title,
    async load() {
      ({ threads } = await get("threads", { limit: 100 }));
    },
    show(shown) {
      const items = threads.map((thread) => {
        const data = [thread, relative(thread.updatedAt), thread.threadId === shown];
        return [data, () => item(...data)];
      });
      reconcile(list, items.length ? items : [[0, () => h("li.none.muted", t("noConversations"))]]);
    },
  };
}
