// The ledger in exact numbers, as `millrace status` prints it, with where the time goes.

import { byId, html, meter, setMeter, setText, table } from "./dom.js";
import * as format from "./format.js";
import { totalLoad } from "./verdict.js";

const COUNTS = ["in", "accepted", "filtered", "duplicate", "dead", "emitted", "held"];

export class Ledger {
  #rows;

  constructor(plan) {
    this.#rows = plan.steps.map((step) => {
      const row = { cells: COUNTS.map(() => html("td")), time: meter(), counted: html("td") };
      row.node = html("tr", {}, html("th", { scope: "row" }, step.name), ...row.cells,
        html("td", {}, row.time), row.counted);
      return row;
    });
    byId("ledger-table").append(
      table(["step", ...COUNTS, "time", "counted"], this.#rows.map((row) => row.node)));
  }

  update(view) {
    const load = totalLoad(view) || 1;
    this.#rows.forEach(({ cells, time, counted }, id) => {
      const live = view.steps[id];
      COUNTS.forEach((count, index) => setText(cells[index], format.exact(live[count] || null)));
      setMeter(time, live.load / load);
      setText(counted, Object.entries(live.counts).filter(([, count]) => count !== 0)
        .map(([name, count]) => `${name}: ${format.exact(count)}`).join(" · "));
    });
  }
}
