// What is drawn over the pieces. A square is 100 units wide.

import { fill, svg } from "../dom.js";
import { cellOf, ends } from "./squares.js";

const centre = (square, flipped) => cellOf(square, flipped).map((at) => 100 * at + 50);

/** An arrow along a move, or a ring if it starts and ends on one square. */
export function arrow({ uci, brush, width = 16, opacity = 0.8 }, flipped) {
  const [[x, y], [toX, toY]] = ends(uci).map((square) => centre(square, flipped));
  if (x === toX && y === toY) return svg(`circle.ring.${brush}`, { cx: x, cy: y, r: 46, opacity });
  const tip = Math.hypot(toX - x, toY - y) - 6;
  const shaft = width / 2;
  const wing = 8 + width * 1.1;
  const neck = tip - 14 - width * 1.5;
  return svg(`path.arrow.${brush}`, {
    d: `M22 ${-shaft}H${neck}V${-wing}L${tip} 0L${neck} ${wing}V${shaft}H22a${shaft} ${shaft} 0 0 1 0 ${-width}z`,
    transform: `translate(${x} ${y}) rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`,
    opacity,
    "data-move": uci,
  });
}

/** An arrow that promotes names its piece. */
function move(shape, flipped) {
  const { uci, brush } = shape;
  const sign = uci[4] && badge({ square: ends(uci)[1], text: uci[4].toUpperCase(), brush }, flipped, -1);
  return [arrow(shape, flipped), sign];
}

/** A round sign on a square's right corner or, with `side` −1, its left. */
function badge({ square, text, brush }, flipped, side = 1) {
  const [x, y] = centre(square, flipped);
  return svg(
    `g.badge.${brush}`,
    { transform: `translate(${Math.max(20, Math.min(x + 42 * side, 780))} ${Math.max(y - 42, 20)})` },
    svg("circle", { r: 19 }),
    svg("text", text),
  );
}

/** Labels stacked on a square, each coloured by its `heat` from 0 to 1. */
function labels({ square, rows }, flipped, occupied) {
  const [x, y] = centre(square, flipped);
  const scale = Math.min(1, 3.4 / rows.length);
  const label = ({ text, heat, uci }, index) =>
    svg(
      `g.label${heat > 0.55 ? ".hot" : ""}`,
      {
        transform: `translate(0 ${28 * index - 14 * (rows.length - 1)})`,
        style: { "--heat": heat },
        "data-move": uci,
      },
      svg("rect", { x: -47, y: -13, width: 94, height: 26, rx: 6 }),
      svg("text", text.length > 8 ? { textLength: 88, lengthAdjust: "spacingAndGlyphs" } : {}, text),
    );
  const transform = `translate(${x} ${y}) scale(${scale})`;
  return svg(occupied.has(square) ? "g.over-piece" : "g", { transform }, rows.map(label));
}

export class Shapes {
  #layers = new Map();

  /** `names` are the layers, from the bottom up. */
  constructor(board, names) {
    this.board = board;
    for (const name of names) {
      this.#layers.set(name, {
        group: board.overlay.appendChild(svg("g", { "data-layer": name })),
        shapes: [],
      });
    }
  }

  draw(name, shapes) {
    const layer = this.#layers.get(name);
    layer.shapes = shapes;
    const { flipped, pieces } = this.board;
    const paint = (shape) => {
      if (shape.rows) return labels(shape, flipped, pieces);
      return shape.text ? badge(shape, flipped) : move(shape, flipped);
    };
    fill(layer.group, shapes.map(paint));
  }

  redraw() {
    this.#layers.forEach(({ shapes }, name) => this.draw(name, shapes));
  }
}
