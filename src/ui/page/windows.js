// For each grouping step: how many windows are open, when the next is due, and a look at some.

import { byId, html, meter, setMeter, setText, table } from "./dom.js";
import * as format from "./format.js";

/** "[2026-03-20T10:00:00Z, 2026-03-20T11:00:00Z)" as "2026-03-20 10:00:00 – 11:00:00". */
function shorten(window) {
  const ends = window.match(/^\[(.+)T(.+)Z, (.+)T(.+)Z\)$/);
  if (!ends) return window;
  return `${ends[1]} ${ends[2]} – ${ends[3] === ends[1] ? "" : `${ends[3]} `}${ends[4]}`;
}

const jsonCell = (text) => html("td", {},
  html("code", {}, ...text.split(/(?<=,)/).flatMap((member) => [member, html("wbr")])));

async function lookAt(step) {
  const response = await fetch(`api/windows?of=${encodeURIComponent(step.name)}`);
  if (!response.ok) return [html("p", { class: "quiet" }, await response.text())];
  const rows = (await response.json()).map(({ window, key, values, panes }) =>
    html("tr", {}, html("td", {}, shorten(window)), jsonCell(key), jsonCell(values),
      html("td", {}, format.exact(panes))));
  const note = `${rows.length} of them as they stood at ${format.timeOfDay(Date.now())} UTC. ` +
    `For all: millrace state "${step.name}"`;
  return [table(["window", "key", "so far", "panes"], rows), html("p", { class: "quiet" }, note)];
}

function makeRow(step, id) {
  const row = { step, id, open: html("b"), due: html("span"), progress: meter() };
  const sample = html("div", { class: "sample" });
  // Only when asked, since the job pauses to answer.
  const look = async ({ target }) => {
    const failed = () => [html("p", { class: "quiet" }, "The job did not answer.")];
    sample.replaceChildren(...(target.open ? await lookAt(step).catch(failed) : []));
  };
  row.node = html("details", { ontoggle: look },
    html("summary", {}, row.open, html("span", { class: "reason" }, step.name),
      html("span", { class: "quiet where" }, step.windowing.words),
      html("span", { class: "due quiet" }, row.progress, row.due)),
    sample);
  return row;
}

export class Windows {
  #rows;

  constructor(plan) {
    this.#rows = plan.steps.flatMap((step, id) => (step.windowing ? [makeRow(step, id)] : []));
    const none = html("p", { class: "quiet" }, "No step groups rows into windows.");
    byId("window-list").append(...(this.#rows.length ? this.#rows.map((row) => row.node) : [none]));
  }

  update(view) {
    for (const { step, id, open, due, progress } of this.#rows) {
      const { held, nextDue, watermark } = view.steps[id];
      const timed = held > 0 && nextDue != null && watermark != null;
      const left = Math.max(nextDue - watermark, 0) / 1000;
      const untimed = step.windowing.size > 0 ? "No watermark yet" : "They close when the input ends";
      setText(open, `${format.exact(held)} open`);
      progress.hidden = !timed;
      if (timed) setMeter(progress, 1 - left / step.windowing.size);
      setText(due, timed
        ? `Next due at ${format.dateTime(nextDue)}: the watermark has ${format.duration(left)} to go`
        : held > 0 ? untimed : "");
    }
  }
}
