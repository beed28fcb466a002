// The report's charts. The server has placed each bar and point, in %, as it does for the saved page.

import { h, svg } from "../dom.js";

const percent = (place) => `${place}%`;

/** A bar for what each topic costs, with its interval. The plan's topics stand out, and a row opens its games. */
export function costCard({ costs, cost_chart: chart, costs_text: explanation, priorities }, evidence) {
  if (!costs.length) return null;
  const row = (cost) => {
    const { cost: end, low, high } = chart.bars[cost.topic];
    const bar = svg(
      "svg.cost",
      { role: "img", "aria-label": cost.size },
      svg("rect", { x: percent(Math.min(end, chart.zero)), width: percent(Math.abs(end - chart.zero)), height: "100%", rx: 2 }),
      svg("line", { x1: percent(low), x2: percent(high), y1: "50%", y2: "50%" }),
    );
    const isPriority = priorities.some(({ topic }) => topic === cost.topic);
    const cells = [h("td", { title: cost.size }, bar), h("td", cost.figure)];
    return evidence.row(isPriority ? "tr.chosen" : "tr", cost.title, cost, cells);
  };
  return h(
    "section.card.stack",
    h("div.row.apart", h("h2", "Where your points go"), h("small", "Points in 100 games")),
    h("table.figures.costs", h("tbody", costs.map(row))),
    h("small", explanation),
  );
}

/** A line for each trend over the report's stretches of games, if it has any. */
export function trendsCard({ trends, trend_charts: charts }) {
  if (!charts.length) return null;
  const chart = ({ title, points }) => {
    const places = points.map(([x, y]) => [percent(x), percent(y)]);
    const labels = points.map(([, , label]) => label);
    const step = ([x2, y2], index) => svg("line", { x1: places[index][0], y1: places[index][1], x2, y2 });
    const point = ([x, y], index) => [svg("circle", { cx: x, cy: y, r: 3.5 }), svg("text", { x, y, dy: -9 }, labels[index])];
    const drawing = svg(
      "svg",
      { role: "img", "aria-label": `${title}, the oldest first: ${labels.join(", ")}` },
      places.slice(1).map(step),
      places.map(point),
    );
    const ends = [trends[0].first ?? "Oldest", trends.at(-1).last ?? "Newest"].map((text) => h("small", text));
    return h("div.trend", h("h3", title), drawing, h("div.row.apart", ends));
  };
  return h(
    "section.card.stack",
    h("div.row.apart", h("h2", "Trends"), h("small", `Each point is ${trends[0].games} games`)),
    h("div.trends", charts.map(chart)),
  );
}
