import { h } from "../shared/dom.js";
import { get } from "../shared/http.js";
import { t } from "../shared/language.js";
import { chip, toneOf } from "../shared/parts.js";
import { empty, header, panel, table } from "./blocks.js";
import { graph } from "./graph.js";

const SEVERITIES = { High: "bad", Medium: "open" };

function findings(found) {
  const item = ({ code, severity, subject, place, explanation, fix }) =>
    h(
      "li",
      h(
        "p.meta",
        chip(severity, SEVERITIES[severity]),
        h("code", code),
        h("strong", subject),
        place && h("span", place),
      ),
      h("p", explanation),
      h("p.muted", fix),
    );
  const list = h("ul.findings", found.findings.map(item));
  return panel(
    t("agent.findings"),
    found.findings.length ? list : empty(t(`review.${found.review}`)),
  );
}

function rules({ tools }) {
  const row = (name, rule) => [
    h("code.whole", name),
    chip(t(`effect.${rule.effect}`) + (rule.by ? ` (${rule.by})` : ""), toneOf(rule.effect)),
    [h("code", rule.when ?? t("agent.always")), rule.message && h("p.muted", rule.message)],
    h("span.muted.whole", rule.place),
  ];
  const rows = tools.flatMap((tool) => tool.rules.map((rule) => row(tool.name, rule)));
  const columns = ["tool", "effect", "when", "place"].map((name) => t(`agent.${name}`));
  return panel(t("agent.rules"), table(columns, rows, t("agent.noRules")));
}

export async function agent(view) {
  const found = await get("api/agent");
  const scrolls = { tabindex: 0, role: "region", "aria-label": t("agent.graph") };
  return [
    ["head", () => header(t("agent.title"), t("agent.lead"))],
    view.slot,
    [
      found,
      () =>
        h(
          "div.stack",
          h("div.panel.drawing", scrolls, graph(found)),
          findings(found),
          rules(found),
        ),
    ],
  ];
}
