// The catalogue in three columns: agents, their tools, and each tool's rules.

import { svg } from "../shared/dom.js";
import { t } from "../shared/language.js";
import { toneOf } from "../shared/parts.js";

const AGENT = { x: 52, width: 156, height: 48 };
const TOOL = { x: 256, width: 228, height: 48 };
const RULE = { x: 520, width: 380, height: 28 };
const [GAP, TOP] = [12, 36];

const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** The middle of each node. A tool has room for its rules, and an agent stands by its tools. */
function layout({ agents, tools }) {
  const [toolAt, agentAt] = [new Map(), new Map()];
  let bottom = TOP;
  for (const tool of tools) {
    const room = Math.max(TOOL.height, tool.rules.length * (RULE.height + 6) - 6);
    toolAt.set(tool.name, bottom + room / 2);
    bottom += room + GAP;
  }
  let floor = TOP + AGENT.height / 2;
  for (const agent of agents) {
    const middle = agent.tools.reduce(
      (sum, name) => sum + toolAt.get(name) / agent.tools.length,
      0,
    );
    // With many tools the middle would be off the screen.
    const near = Math.min(middle, ...agent.tools.map((name) => toolAt.get(name) + 150));
    agentAt.set(agent.name, Math.max(near, floor));
    floor = agentAt.get(agent.name) + AGENT.height + 2 * GAP;
  }
  return { toolAt, agentAt, height: Math.max(bottom, floor - AGENT.height / 2) };
}

function edge(from, y1, to, y2) {
  const [x1, x2] = [from.x + from.width, to.x];
  return svg("path.edge", {
    d: `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`,
  });
}

function handOff(from, y1, to, y2) {
  const { x } = AGENT;
  const curve = `M${x} ${y1}C${x - 56} ${y1} ${x - 56} ${y2} ${x - 2} ${y2}m-7 -5l7 5-7 5`;
  return svg(
    "path.edge.hand-off",
    { d: curve },
    svg("title", `${from} ${t("agent.handsOff")} ${to}`),
  );
}

function box({ x, width, height }, y, kind, full, ...children) {
  const frame = svg("rect", { width, height, rx: 8 });
  return svg(
    `g.node.${kind}`,
    { transform: `translate(${x} ${y - height / 2})` },
    svg("title", full),
    frame,
    children,
  );
}

function named(column, y, kind, { name, description }, words, flagged) {
  return box(
    column,
    y,
    kind,
    [name, description].filter(Boolean).join(": "),
    svg("text.name", { x: 12, y: 20 }, cut(name, Math.floor(column.width / 7.6) - 2)),
    svg("text.words", { x: 12, y: 37 }, cut(words.join(" · "), Math.floor(column.width / 5.8) - 2)),
    flagged.has(name) &&
      svg(
        "g.flag",
        { transform: `translate(${column.width - 3} 3)` },
        svg("title", t("agent.flagged")),
        svg("circle", { r: 8 }),
        svg("text", { y: 4 }, "!"),
      ),
  );
}

function toolNodes(tool, y, flagged) {
  const traits = [...tool.traits, ...(tool.undo.kind === "tool" ? ["undone"] : [])];
  const words = (traits.length ? traits : ["reads"]).map((trait) => t(`trait.${trait}`));
  const rules = tool.rules.map((rule, place) => {
    const at = y + (place - (tool.rules.length - 1) / 2) * (RULE.height + 6);
    const effect = t(`effect.${rule.effect}`) + (rule.by ? ` (${rule.by})` : "");
    const when = rule.when
      ? `${rule.effect === "require" ? "" : "when "}${rule.when}`
      : t("agent.always");
    const text = svg(
      "text",
      { x: 10, y: 18.5 },
      svg("tspan.effect", effect),
      svg("tspan.when", { dx: 8 }, cut(when, 49 - effect.length)),
    );
    return [
      edge(TOOL, y, RULE, at),
      box(RULE, at, `rule.${toneOf(rule.effect)}`, `${effect}: ${when}`, text),
    ];
  });
  return [
    rules,
    named(TOOL, y, traits.includes("writes") ? "writes" : "reads", tool, words, flagged),
  ];
}

export function graph(found) {
  const { toolAt, agentAt, height } = layout(found);
  const flagged = new Set(found.findings.flatMap(({ subject }) => subject.split(/[^\w.-]+/)));
  const links = found.agents.map(({ name, tools, handsOffTo, subagents }) => [
    tools.map((tool) => edge(AGENT, agentAt.get(name), TOOL, toolAt.get(tool))),
    [...handsOffTo, ...subagents].map((to) =>
      handOff(name, agentAt.get(name), to, agentAt.get(to)),
    ),
  ]);
  const agents = found.agents.map((agent) => {
    const traits = ["model", "remote"]
      .filter((trait) => agent[trait])
      .map((trait) => t(`trait.${trait}`));
    const words = [t(`privilege.${agent.privilege}`), ...traits];
    const kind = agent.name === found.first ? "agent.first" : "agent";
    return named(AGENT, agentAt.get(agent.name), kind, agent, words, flagged);
  });
  const headings = Object.entries({ agents: AGENT, tools: TOOL, rules: RULE }).map(
    ([name, { x }]) => svg("text.words", { x, y: 20 }, t(`agent.${name}`)),
  );
  const frame = {
    viewBox: `0 0 ${RULE.x + RULE.width + 16} ${height + 4}`,
    role: "group",
    "aria-label": t("agent.graph"),
  };
  return svg(
    "svg.graph",
    frame,
    headings,
    links,
    agents,
    found.tools.map((tool) => toolNodes(tool, toolAt.get(tool.name), flagged)),
  );
}
