import { card } from "../shared/card.js";
import { exact, h } from "../shared/dom.js";
import { get, post } from "../shared/http.js";
import { icon } from "../shared/icons.js";
import { relative, t, time } from "../shared/language.js";
import { argumentsOf, toneOf } from "../shared/parts.js";
import { header, panel, person, runLink, table } from "./blocks.js";

function decisionsFor({ barred, decisions }) {
  if (barred === "own") return decisions.filter((one) => one === "skip" || one === "cancel_all");
  return barred ? [] : decisions;
}

function waiting(call, view) {
  async function decide(decision, edits) {
    const { user, thread, id, tool } = call;
    try {
      const { status, calls } = await post("api/decide", {
        user,
        threadId: thread,
        id,
        decision,
        arguments: edits,
      });
      const own = calls.findLast((one) => one.tool === tool) ?? { status };
      const told = t("inbox.told", {
        tool,
        user: person(user).textContent,
        status: t(`status.${own.status}`).toLowerCase(),
      });
      await view.tell([told, own.reason].filter(Boolean).join(" "), toneOf(own.status));
    } catch (error) {
      if (error.code !== "conflict") throw error;
      await view.tell(error.message, "bad");
    }
  }
  const about = h(
    "div.about",
    call.asked && h("blockquote", { dir: "auto" }, call.asked),
    call.arrived.length > 0 &&
      h(
        "details.arrived",
        h("summary", t("inbox.arrived")),
        h("p.lines", exact(call.arrived.join("\n"))),
      ),
    h(
      "p.meta",
      person(call.user),
      call.at && time(call.at, relative(call.at)),
      runLink(call, t("inbox.open")),
    ),
  );
  const why = call.barred ?? (call.undoes && "undoes");
  const note = why && t(`inbox.${why}`, { role: call.by, tool: call.undoes });
  return card(call, { decisions: decisionsFor(call), decide, forOperator: true, about, note });
}

function leftBehind(left) {
  const columns = [t("agent.tool"), t("runs.user"), t("activity.why"), ""];
  const row = (one) => [
    [h("code", one.tool), " ", h("span.muted", argumentsOf(one.texts))],
    person(one.user),
    one.reason,
    runLink(one, t("inbox.open")),
  ];
  return panel(t("inbox.left"), h("p.label", t("inbox.leftLead")), table(columns, left.map(row)));
}

function damaged(threads) {
  const row = (one) => [person(one.user), one.why];
  return panel(t("inbox.damaged"), table([t("runs.user"), t("activity.why")], threads.map(row)));
}

const clear = () =>
  h(
    "div.panel.clear",
    icon("check"),
    h("h2", t("inbox.empty")),
    h("p.muted", t("inbox.emptyLead")),
  );

export async function inbox(view) {
  const found = await get("api/inbox");
  const cards = (theirs) =>
    found.waiting
      .filter(({ by }) => (by === "user") === theirs)
      .map((call) => [call, () => waiting(call, view)]);
  const [ours, theirs] = [cards(false), cards(true)];
  return [
    ["head", () => header(t("inbox.title"), t("inbox.lead"))],
    view.slot,
    found.damaged.length > 0 && [found.damaged, () => damaged(found.damaged)],
    ...ours,
    found.left.length > 0 && [found.left, () => leftBehind(found.left)],
    !ours.length && !found.left.length && !found.damaged.length && ["clear", clear],
    theirs.length > 0 && ["theirs", () => h("h2.divider", t("inbox.users"))],
    ...theirs,
  ];
}
