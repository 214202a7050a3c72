// Dead letters by reason, the commonest first, each opening on its latest samples.

import { byId, html, setText } from "./dom.js";
import * as format from "./format.js";
import { deadLetters } from "./verdict.js";

function sampleOf({ reason, text, isCut, source, position, at }) {
  const place = source && ` · ${source}${position == null ? "" : `:${position}`}`;
  return html("li", {},
    html("p", {}, reason),
    html("pre", {}, text + (isCut ? "…" : "")),
    html("p", { class: "quiet" }, `${format.dateTime(at)} UTC${place}`));
}

function makeRow(group) {
  const row = { count: html("b"), reason: html("span", { class: "reason" }), samples: html("ul") };
  // Samples hold still while they are open, so that they can be read and copied.
  const refresh = () => row.samples.replaceChildren(...row.group.samples.map(sampleOf));
  row.node = html("details", { ontoggle: refresh },
    html("summary", {}, row.count, html("span", { class: "kind" }, group.kind), row.reason,
      html("span", { class: "quiet where" }, group.step)),
    row.samples);
  return row;
}

function noteOn(view) {
  const earlier = deadLetters(view) - view.letters.reduce((sum, group) => sum + group.count, 0);
  if (earlier > 0) {
    return `${format.exact(earlier)} more came before this process started. ` +
      "To see them all: millrace dead-letters list";
  }
  return view.letters.length === 0 ? "None. No record has failed." : "";
}

export class Letters {
  #list = byId("letter-list");
  #rows = [];

  update(view) {
    view.letters.forEach((group, number) => {
      const row = (this.#rows[number] ??= makeRow(group));
      if (!row.node.isConnected) this.#list.append(row.node);
      row.group = group;
      setText(row.count, format.exact(group.count));
      if (row.node.open) return;
      setText(row.reason, group.isRest ? "other reasons" : group.samples[0].reason);
    });
    this.#sort();
    setText(byId("letter-kinds"), Object.entries(view.deadLetters).filter(([, count]) => count > 0)
      .map(([kind, count]) => `${format.exact(count)} ${kind}`).join(" · "));
    setText(byId("letter-note"), noteOn(view));
  }

  /** Rows do not move while somebody is at them. */
  #sort() {
    if (this.#list.matches(":hover, :focus-within")) return;
    const sorted = this.#rows.toSorted((a, b) => b.group.count - a.group.count);
    if (sorted.every((row, index) => row.node === this.#list.children[index])) return;
    this.#list.append(...sorted.map((row) => row.node));
  }
}
