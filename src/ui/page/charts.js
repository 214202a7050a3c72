// Six charts over one stretch of time, with one cursor that the mouse or the arrow keys move.

import { byId, html, setText, svg } from "./dom.js";
import * as format from "./format.js";

const RANGES = [["5 min", 300], ["15 min", 900], ["1 hour", 3600]];
const MOST_POINTS = 3600;
const [HEIGHT, LEFT, TOP, BOTTOM] = [104, 58, 8, 18];

/** `unit` is what the axis counts in near a value, so that its marks are round. */
const COUNT = { show: format.rate, unit: () => 1, least: 1 };
const TIME = { show: format.duration, unit: (value) => format.timeUnit(value)[0], least: 0.002 };
const SIZE = { show: format.size, unit: (value) => 1024 ** Math.floor(Math.log2(value) / 10), least: 1024 };

const CHARTS = [
  { title: "Throughput", scale: COUNT, series: { read: "read", dead: "dead" } },
  { title: "Backlog", scale: SIZE, series: { bytesLeft: "" }, absent: "Not known" },
  { title: "Watermark lag", scale: TIME, series: { lag: "" }, absent: "No watermark" },
  { title: "Checkpoint time", scale: TIME, series: { checkpoint: "" }, absent: "None yet" },
  { title: "State", scale: SIZE, series: { memory: "in memory", disk: "on disk" } },
  { title: "Waiting to commit", scale: SIZE, series: { uncommitted: "" } },
];

function roundUp(value, scale) {
  const most = Math.max(value, scale.least);
  const unit = scale.unit(most);
  const power = unit * 10 ** Math.floor(Math.log10(most / unit));
  return power * ([1, 2, 3, 4, 6, 8].find((times) => times * power >= most) ?? 10);
}

/** Stretches of points that have a value, as "x,y" pairs. */
function runsOf(points, key, x, y) {
  const runs = [[]];
  for (const point of points) {
    if (point[key] == null) runs.push([]);
    else runs.at(-1).push([x(point.at).toFixed(1), y(point[key]).toFixed(1)]);
  }
  return runs.filter((run) => run.length > 0);
}

function draw({ chart, plot, values }, points, [start, end], cursor) {
  const keys = Object.keys(chart.series);
  const all = points.flatMap((point) => keys.map((key) => point[key])).filter((each) => each != null);
  const top = roundUp(Math.max(0, ...all), chart.scale);
  const [right, floor] = [plot.clientWidth, HEIGHT - BOTTOM];
  const x = (at) => LEFT + ((right - LEFT) * (at - start)) / (end - start);
  const y = (value) => floor - ((floor - TOP) * Math.max(value, 0)) / top;

  const marks = all.length === 0
    ? [svg("text", { x: (LEFT + right) / 2, y: floor / 2 + 8, class: "middle" }, chart.absent ?? "")]
    : [0, top / 2, top].flatMap((value) => [
      svg("path", { class: "grid", d: `M${LEFT},${y(value)}H${right}` }),
      svg("text", { class: "end", x: LEFT - 6, y: y(value) + 4 }, chart.scale.show(value))]);
  const lines = keys.flatMap((key) => runsOf(points, key, x, y).flatMap((run) => [
    svg("path", { class: `area ${key}`, d: `M${run.join("L")}V${floor}H${run[0][0]}Z` }),
    svg("path", { class: `line ${key}`, d: `M${run.join("L")}` })]));
  plot.replaceChildren(...marks, ...lines,
    svg("text", { x: LEFT, y: HEIGHT - 3 }, format.timeOfDay(start)),
    svg("text", { x: right, y: HEIGHT - 3, class: "end" }, format.timeOfDay(end)),
    svg("path", { class: "cursor", d: cursor ? `M${x(cursor.at)},${TOP}V${floor}` : "" }));

  const shown = cursor ?? points.at(-1);
  keys.forEach((key, index) =>
    setText(values[index], `${chart.scale.show(shown[key])} ${chart.series[key]}`.trim()));
}

export class Charts {
  #points = [];
  #seconds = RANGES[0][1];
  #cursor = null;
  #figures = CHARTS.map((chart) => this.#makeFigure(chart));

  constructor() {
    const buttons = RANGES.map(([name, seconds]) => html("button", {
      type: "button",
      "aria-pressed": seconds === this.#seconds,
      onclick: ({ target }) => {
        for (const button of buttons) button.ariaPressed = button === target;
        this.#seconds = seconds;
        this.#draw();
      },
    }, name));
    byId("ranges").append(...buttons);
    addEventListener("resize", () => this.#draw());
  }

  get lastNumber() { return this.#points.at(-1)?.number ?? 0; }

  update(view) {
    this.#points = [...this.#points, ...view.points].slice(-MOST_POINTS);
    this.#draw();
  }

  #makeFigure(chart) {
    const values = Object.keys(chart.series).map((key) => html("li", { class: key }));
    const plot = svg("svg", { height: HEIGHT, "aria-hidden": true,
      onpointermove: (event) => this.#point((event.offsetX - LEFT) / (plot.clientWidth - LEFT)),
      onpointerleave: () => this.#moveTo(null) });
    byId("charts").append(html("figure", { tabindex: 0,
      onkeydown: (event) => this.#press(event), onblur: () => this.#moveTo(null) },
      html("figcaption", {}, html("h3", {}, chart.title), html("ul", { class: "legend" }, ...values)),
      plot));
    return { chart, plot, values };
  }

  #shown() { return this.#points.slice(-this.#seconds); }

  /** A young job fills the width with the minute that it has, rather than a corner. */
  #stretch() {
    const start = this.#shown()[0].at;
    return [start, Math.max(this.#points.at(-1).at, start + 60_000)];
  }

  #point(fraction) {
    if (this.#points.length === 0) return;
    const [start, end] = this.#stretch();
    this.#moveTo(this.#shown().find(({ at }) => at >= start + fraction * (end - start)));
  }

  #press(event) {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Escape") this.#moveTo(null);
    if (!way || event.altKey) return;
    event.preventDefault();
    const shown = this.#shown();
    const from = this.#cursor ? shown.indexOf(this.#cursor) : shown.length;
    this.#moveTo(shown[Math.max(from + way * (event.shiftKey ? 30 : 1), 0)]);
  }

  #moveTo(point) {
    this.#cursor = point;
    this.#draw();
  }

  #draw() {
    const shown = this.#shown();
    if (shown.length === 0) return;
    if (!shown.includes(this.#cursor)) this.#cursor = null;
    setText(byId("moment"), this.#cursor ? `At ${format.timeOfDay(this.#cursor.at)} UTC` : "Now");
    for (const figure of this.#figures) draw(figure, shown, this.#stretch(), this.#cursor);
  }
}
