// Places a graph in columns, each step after its inputs. Columns that do not fit the width go on
// in a band below, in the opposite direction, so that a long pipeline needs no sideways scrolling.

export const BOX_HEIGHT = 86;
const [NARROWEST, WIDEST] = [168, 230];
const [COLUMN_GAP, ROW_GAP, BAND_GAP] = [62, 16, 30];
/** Room at each side for the turns between bands. */
const MARGIN = 30;

/** Every step sends its dead letters to the last, so those edges would only be clutter. */
const drawnInputs = (step) => (step.role === "letters" ? [] : step.inputs);

function columnNumbers(steps) {
  const numbers = [];
  for (const step of steps) {
    numbers.push(Math.max(0, ...drawnInputs(step).map((input) => numbers[input.step] + 1)));
  }
  steps.forEach((step, id) => {
    const reads = (other) => drawnInputs(other).some((input) => input.step === id);
    const readers = numbers.filter((_, other) => reads(steps[other]));
    if (step.role === "source" && readers.length > 0) numbers[id] = Math.min(...readers) - 1;
    if (step.role === "letters") numbers[id] = Math.max(...numbers) + 1;
  });
  return numbers;
}

/** An edge that skips a column gets a thin box there, which edges from the same step share. */
function boxesAndEdges(steps) {
  const columns = [];
  const add = (column, height, after) => {
    const box = { column, height, after };
    (columns[column] ??= []).push(box);
    return box;
  };
  const boxes = columnNumbers(steps).map((column) => add(column, BOX_HEIGHT, []));
  const edges = steps.flatMap((step, id) => drawnInputs(step).map((input, number) => {
    const route = [boxes[input.step]];
    for (let last = route[0]; last.column + 1 < boxes[id].column; last = last.lane) {
      route.push((last.lane ??= add(last.column + 1, 0, [last])));
    }
    boxes[id].after.push(route.at(-1));
    return { to: id, number, route: [...route, boxes[id]] };
  }));
  // The dead letters' sink stands last, in line with whatever ends there.
  boxes.at(-1).after = columns.at(-2);
  return { columns, boxes, edges };
}

/** Each box is level with the highest that feeds it, or as little below as there is room. */
function stack(column) {
  const wanted = (box) => Math.min(Number.MAX_VALUE, ...box.after.map((other) => other.level));
  let free = -BOX_HEIGHT / 2;
  for (const [row, box] of column.toSorted((a, b) => wanted(a) - wanted(b)).entries()) {
    box.row = row;
    box.level = Math.max(free + box.height / 2, box.after.length > 0 ? wanted(box) : 0);
    free = box.level + box.height / 2 + ROW_GAP;
  }
}

/** The SVG path of a route, and the middle of its last stretch if that has room for a label. */
function trace(route, width, merges) {
  const side = (box, sign) => box.x + (sign * box.direction * width) / 2;
  let path = "";
  let label = null;
  for (let i = 1; i < route.length; ++i) {
    const [from, to] = [route[i - 1], route[i]];
    const [x1, x2] = [side(from, 1), side(to, -1)];
    path += `${i === 1 ? "M" : "L"}${x1},${from.y}`;
    if (from.direction === to.direction) {
      const middle = (x1 + x2) / 2;
      path += `C${middle},${from.y} ${middle},${to.y} ${x2},${to.y}`;
      // Curves run close together, so one has a label only where its step's rate is not its own.
      label = from.y === to.y ? { x: middle, y: to.y - 7 }
        : merges ? { x: middle, y: Math.max(from.y, to.y) + 15 } : null;
    } else {
      const far = x1 + from.direction * (MARGIN + 8 - 6 * (from.row % 5));
      path += `Q${far},${from.y} ${far},${from.y + 20}V${to.y - 20}Q${far},${to.y} ${x2},${to.y}`;
      label = null;
    }
  }
  return { path, label };
}

/** A box's `x` and `y` are its centre. */
export function layOut(steps, room) {
  const { columns, boxes, edges } = boxesAndEdges(steps);
  columns.forEach(stack);

  const fitsOneBand = columns.length * (NARROWEST + COLUMN_GAP) - COLUMN_GAP <= room;
  const margin = fitsOneBand ? 0 : MARGIN;
  const span = room - 2 * margin + COLUMN_GAP;
  const across = Math.min(Math.max(Math.floor(span / (NARROWEST + COLUMN_GAP)), 1), columns.length);
  const width = Math.min(span / across - COLUMN_GAP, WIDEST);

  let height = 0;
  for (let first = 0; first < columns.length; first += across) {
    const band = columns.slice(first, first + across).flat();
    const top = Math.min(...band.map((box) => box.level - box.height / 2));
    const direction = (first / across) % 2 === 0 ? 1 : -1;
    for (const box of band) {
      const place = direction > 0 ? box.column - first : across - 1 - (box.column - first);
      const x = margin + place * (width + COLUMN_GAP) + width / 2;
      Object.assign(box, { direction, x, y: height + box.level - top });
    }
    height = Math.max(...band.map((box) => box.y + box.height / 2)) + BAND_GAP;
  }
  return {
    boxes,
    width,
    height: height - BAND_GAP,
    edges: edges.map((edge) =>
      ({ ...edge, ...trace(edge.route, width, steps[edge.to].inputs.length > 1) })),
  };
}
