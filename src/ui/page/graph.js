// The steps as cards joined by edges, and the details of the one that is chosen.

import { byId, html, setTerms, setText, svg } from "./dom.js";
import * as format from "./format.js";
import { BOX_HEIGHT, layOut } from "./layout.js";
import { totalLoad } from "./verdict.js";

const VERDICTS = ["accepted", "filtered", "duplicate", "dead"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function makeCard(step) {
  const parts = Object.fromEntries(["badge", "rate", "share", "tally"].map(
    (name) => [name, html("span", { class: name })]));
  const bars = VERDICTS.map((verdict) => html("span", { class: verdict }));
  // Where a name must be cut, the composites that the step is in go first.
  const leaf = step.name.lastIndexOf("/") + 1;
  const node = html("button", { type: "button", class: `step ${step.role}`, title: step.name },
    html("span", { class: "name" }, html("span", { class: "outer" }, step.name.slice(0, leaf)),
      html("span", {}, step.name.slice(leaf))),
    html("span", { class: "type" }, step.type), parts.rate,
    html("span", { class: "gauges" }, html("span", { class: "bar" }, ...bars), parts.share),
    parts.tally, parts.badge);
  return { node, bars, ...parts };
}

function updateCard(card, live, view, isBottleneck) {
  const stuck = live.waitingFor !== "" || (isBottleneck && view.state === "stalled");
  card.node.dataset.tone = stuck ? "bad" : isBottleneck ? "warning" : "";
  setText(card.badge, stuck ? "Waiting" : isBottleneck ? "Bottleneck" : "");
  setText(card.rate, format.rate(live.inRate));
  setText(card.share, `${format.percent(live.load / (totalLoad(view) || 1))} of time`);
  setText(card.tally, ["in", "dead", "duplicate", "filtered", "held"]
    .filter((count) => count === "in" || live[count] > 0)
    .map((count) => `${format.brief(live[count])}\u00a0${count === "duplicate" ? "dup" : count}`)
    .join(" · "));
  VERDICTS.forEach((verdict, index) => {
    card.bars[index].hidden = live[verdict] <= 0;
    card.bars[index].style.flexGrow = (100 * live[verdict]) / (live.in || 1);
  });
}

function detailsOf(step, live) {
  const optional = [
    ["Watermark", live.watermark, format.dateTime],
    ["Backlog", live.bytesLeft, format.size],
    ["To commit", live.uncommitted || null, format.size],
    ["Waiting", live.waitingFor || null, String],
  ];
  return [
    [step.type, step.name],
    ...["in", ...VERDICTS, "emitted", "held"].map((count) => [count, format.exact(live[count])]),
    ["Rate in, out", `${format.rate(live.inRate)}, ${format.rate(live.emittedRate)}`],
    ["Threads at work", live.load.toFixed(2)],
    ...optional.filter(([, value]) => value != null).map(([term, value, show]) => [term, show(value)]),
    ...Object.entries(live.counts).map(([name, count]) => [name, format.exact(count)]),
  ];
}

export class Graph {
  #root = byId("graph");
  #terms = byId("detail").appendChild(html("dl"));
  #lines = svg("g");
  #chosen = null;
  #steps; #cards; #boxes; #edges; #view;

  constructor(plan) {
    this.#steps = plan.steps;
    this.#cards = plan.steps.map(makeCard);
    this.#cards.forEach(({ node }, id) => {
      node.tabIndex = id === 0 ? 0 : -1;
      node.ariaPressed = false;
      node.addEventListener("click", () => this.#choose(this.#chosen === id ? null : id));
      node.addEventListener("keydown", (event) => this.#press(event, id));
    });
    const head = svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, orient: "auto",
      markerUnits: "userSpaceOnUse", markerWidth: 9, markerHeight: 9 },
      svg("path", { d: "M0,0L8,4L0,8Z" }));
    this.#root.append(svg("svg", { "aria-hidden": true }, head, this.#lines),
      ...this.#cards.map((card) => card.node));
    this.#arrange();
    addEventListener("resize", () => this.#arrange());
  }

  update(view) {
    this.#view = view;
    this.#cards.forEach((card, id) => updateCard(card, view.steps[id], view, view.bottleneck === id));
    for (const { line, text, index } of this.#edges) {
      line.classList.toggle("flowing", view.edgeRates[index] > 0);
      setText(text, view.edgeRates[index] > 0 ? format.rate(view.edgeRates[index]) : "");
    }
    byId("detail").hidden = this.#chosen == null;
    if (this.#chosen == null) return;
    setTerms(this.#terms, detailsOf(this.#steps[this.#chosen], view.steps[this.#chosen]));
  }

  #arrange() {
    const { boxes, edges, width, height } = layOut(this.#steps, this.#root.clientWidth);
    this.#boxes = boxes;
    this.#root.style.height = `${height}px`;
    boxes.forEach(({ x, y }, id) => Object.assign(this.#cards[id].node.style, {
      left: `${x - width / 2}px`, top: `${y - BOX_HEIGHT / 2}px`,
      width: `${width}px`, height: `${BOX_HEIGHT}px`,
    }));
    // The job lists its edges by step and then by input, as the layout does.
    this.#edges = edges.map(({ to, number, path, label }, index) => ({
      index,
      line: svg("path", { d: path, "marker-end": "url(#head)",
        class: this.#steps[to].inputs[number].carriesLetters ? "edge errors" : "edge" }),
      text: svg("text", label ?? { display: "none" }),
    }));
    this.#lines.replaceChildren(...this.#edges.map((edge) => edge.line),
      ...this.#edges.map((edge) => edge.text));
    if (this.#view) this.update(this.#view);
  }

  #choose(id) {
    this.#chosen = id;
    this.#cards.forEach(({ node }, each) => {
      node.ariaPressed = each === id;
      if (id != null) node.tabIndex = each === id ? 0 : -1;
    });
    if (this.#view) this.update(this.#view);
  }

  /** An arrow goes to the nearest card that way, and prefers one that is in line. */
  #press(event, id) {
    if (event.key === "Escape") this.#choose(null);
    if (!(event.key in ARROWS) || event.altKey) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key];
    const distances = this.#boxes.map(({ x, y }) => {
      const [dx, dy] = [x - this.#boxes[id].x, y - this.#boxes[id].y];
      const ahead = dx * right + dy * down;
      return ahead > 0 ? ahead + 4 * Math.abs(dx * down + dy * right) : Infinity;
    });
    const nearest = Math.min(...distances);
    if (nearest === Infinity) return;
    this.#choose(distances.indexOf(nearest));
    this.#cards[this.#chosen].node.focus();
  }
}
