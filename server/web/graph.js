// Draws an execution graph: a column for each thread, inside its work-group.

import { counted, h, scroller, svg } from "./dom.js";

/** @typedef {import("./types.js").Step} Step */
/** @typedef {import("./types.js").Edge} Edge */
/** @typedef {{x: number, y: number}} Point */

const BOX = { width: 176, height: 42 };
const PITCH = { x: 268, y: 80 };
const TOP = 84;
const MOST_EVENTS = 150;

/** @type {Record<string, string>} */
const SHORT = {
  relaxed: "rlx",
  acquire: "acq",
  release: "rel",
  seq_cst: "sc",
  work_item: "item",
  sub_group: "sg",
  work_group: "wg",
  device: "dev",
};

/** @param {string} text @param {number} length */
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** @param {Step} step */
export function actionOf(step) {
  if (!step.location) return `${step.operation} ${step.label ?? ""}`.trim();
  return `${step.operation === "read" ? "R" : "W"} ${step.location}${step.value === null ? "" : ` = ${step.value}`}`;
}

/** @param {Step} step */
function detailOf(step) {
  if (step.thread === "init") return "initial value";
  const traits =
    step.operation === "barrier"
      ? [step.regions]
      : step.location && !step.atomic
        ? ["plain"]
        : [step.order, step.scope];
  return [...traits.map((trait) => trait && (SHORT[trait] ?? trait)), `line ${step.line}`].filter(Boolean).join(" · ");
}

/** Time runs down the page where it can: a barrier's passages share a row, and a release comes above its acquire.
 * @param {number[]} shown @param {Step[]} events @param {Edge[]} edges
 */
function rowsOf(shown, events, edges) {
  /** @type {[number, number, number][]} */
  const order = shown.flatMap((index, place) =>
    place > 0 && events[shown[place - 1]].thread === events[index].thread ? [[shown[place - 1], index, 1]] : [],
  );
  /** @type {[number, number, number][]} */
  const syncRules = edges.flatMap(({ kind, from, to }) =>
    kind === "bar"
      ? [
          [from, to, 0],
          [to, from, 0],
        ]
      : kind === "sw"
        ? [[from, to, 0]]
        : [],
  );
  for (const rules of [[...order, ...syncRules], order]) {
    const rows = events.map(() => 0);
    for (let round = 0; round <= shown.length; round++) {
      const broken = rules.filter(([from, to, gap]) => rows[to] < rows[from] + gap);
      if (!broken.length) return rows;
      for (const [from, to, gap] of broken) rows[to] = Math.max(rows[to], rows[from] + gap);
    }
  }
  return events.map((_, index) => index);
}

/** The four points of a curve that keeps clear of the boxes at its ends.
 * @param {Point} a @param {Point} b @param {boolean} isStraight @param {number} lane Among the edges between these two.
 * @returns {Point[]}
 */
function courseOf(a, b, isStraight, lane) {
  const [halfWidth, halfHeight] = [BOX.width / 2, BOX.height / 2];
  if (isStraight) {
    const [start, end] = [
      { x: a.x, y: a.y + halfHeight },
      { x: b.x, y: b.y - halfHeight },
    ];
    return [start, start, end, end];
  }
  if (a.x === b.x) {
    const side = a.y < b.y ? 1 : -1;
    const [x, bulge] = [a.x + side * halfWidth, side * (26 + 14 * lane)];
    return [
      { x, y: a.y + side * 10 },
      { x: x + bulge, y: a.y + side * 10 },
      { x: x + bulge, y: b.y - side * 10 },
      { x, y: b.y - side * 10 },
    ];
  }
  const side = Math.sign(b.x - a.x);
  const shift = [0, 13, -13][lane % 3];
  const [start, end] = [
    { x: a.x + side * halfWidth, y: a.y + shift },
    { x: b.x - side * halfWidth, y: b.y + shift },
  ];
  // An edge that skips columns along a row curves around the boxes between.
  const lift = a.y === b.y && Math.abs(b.x - a.x) > PITCH.x ? PITCH.y * 0.62 : 0;
  const reach = lift ? 10 : 46;
  return [start, { x: start.x + side * reach, y: start.y + lift }, { x: end.x - side * reach, y: end.y + lift }, end];
}

/** @param {Point[]} course @param {number} t */
function along(course, t) {
  const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
  const sum = (/** @type {"x" | "y"} */ axis) =>
    course.reduce((total, point, index) => total + point[axis] * weights[index], 0);
  return { x: sum("x"), y: sum("y") };
}

/** @param {Point} tip @param {Point} behind */
function arrowhead(tip, behind) {
  const degrees = (Math.atan2(tip.y - behind.y, tip.x - behind.x) * 180) / Math.PI;
  return svg("polygon", { points: "1,0 -9,-4.5 -9,4.5", transform: `translate(${tip.x} ${tip.y}) rotate(${degrees})` });
}

/** @param {Edge} edge @param {Point[]} course @param {string} weight */
function edgeOf({ kind }, course, weight) {
  const [start, ...rest] = course;
  const isVertical = course.every((point) => point.x === start.x);
  const label = along(course, start.x === course[3].x || start.y === course[3].y ? 0.5 : 0.34);
  return svg(
    "g",
    { class: `edge ${kind} ${weight}` },
    svg("path", { d: `M${start.x},${start.y} C${rest.map((point) => `${point.x},${point.y}`).join(" ")}` }),
    arrowhead(course[3], along(course, 0.9)),
    (kind === "race" || kind === "bar") && arrowhead(start, along(course, 0.1)),
    svg("text", { x: label.x + (isVertical ? 18 : 0), y: label.y + 4 }, kind === "rf-1" ? "rf⁻¹" : kind),
  );
}

/** @param {Step[]} leaders The first event of each column. @param {number} height @param {string} noun For a group. */
function frameOf(leaders, height, noun) {
  /** @param {Step} step */
  const groupOf = (step) =>
    step.work_group === undefined ? "" : `${noun} ${step.work_group}${step.device ? ` of device ${step.device}` : ""}`;
  return leaders.flatMap((leader, column) => {
    const group = groupOf(leader);
    const span = group ? leaders.filter((each) => groupOf(each) === group).length : 1;
    const opens = !group || column === 0 || groupOf(leaders[column - 1]) !== group;
    const x = column * PITCH.x;
    return [
      opens &&
        leader.thread !== "init" &&
        svg("rect", { class: "group", x: x + 8, y: 1, width: span * PITCH.x - 16, height: height - 2, rx: 10 }),
      opens && svg("text", { class: "faint", x: x + (span * PITCH.x) / 2, y: 22 }, group),
      svg("text", { class: "thread", x: x + PITCH.x / 2, y: 46 }, clipped(leader.thread, 30)),
    ];
  });
}

/** Initial writes, and order that another edge implies, would only crowd the picture.
 * @param {import("./types.js").Witness} witness @param {Edge[]} steps
 */
function edgesToDraw({ events, edges }, steps) {
  const joins = (/** @type {Edge} */ a, /** @type {Edge} */ b, kind = a.kind) =>
    a.from === b.from && a.to === b.to && b.kind === kind;
  return [
    ...steps,
    ...edges.filter(
      (edge) =>
        !steps.some((step) => joins(edge, step)) &&
        (events[edge.from].thread !== "init" || (edge.kind === "rf" && !steps.length)) &&
        !(edge.kind === "sb" && edges.some((other) => joins(edge, other, "rmw"))),
    ),
  ];
}

/**
 * @param {import("./types.js").Witness} witness
 * @param {Edge[]} steps These are drawn in bold.
 * @param {string} [language] The result's, which only CUDA, HIP and PTX have.
 */
export function graphOf(witness, steps = [], language) {
  const { events } = witness;
  if (events.length > MOST_EVENTS)
    return h(
      "p",
      "faint",
      `With ${counted(events.length, "event")} it is too large to draw. The job's report has it as DOT.`,
    );
  const edges = edgesToDraw(witness, steps);
  const touches = (/** @type {number} */ index, /** @type {Edge[]} */ some) =>
    some.some((edge) => edge.from === index || edge.to === index);
  const shown = [...events.keys()].filter((index) => events[index].thread !== "init" || touches(index, edges));
  const leaders = shown
    .map((index) => events[index])
    .filter((step, place, all) => all.findIndex((each) => each.thread === step.thread) === place);
  leaders.sort((a, b) => (a.device ?? -1) - (b.device ?? -1) || (a.work_group ?? -1) - (b.work_group ?? -1));
  const rows = rowsOf(shown, events, edges);
  const places = events.map((step, index) => ({
    x: (leaders.findIndex((leader) => leader.thread === step.thread) + 0.5) * PITCH.x,
    y: TOP + rows[index] * PITCH.y,
  }));
  const [width, height] = [
    leaders.length * PITCH.x,
    TOP + Math.max(0, ...shown.map((index) => rows[index])) * PITCH.y + 56,
  ];
  const stressed = steps.length ? steps : edges.filter((edge) => edge.kind === "race");

  /** @type {Map<string, number>} */
  const lanes = new Map();
  const arrows = edges.map((edge) => {
    const isNext = edge.to === edge.from + 1 && events[edge.from].thread === events[edge.to].thread;
    const isStraight = isNext && (edge.kind === "sb" || edge.kind === "rmw");
    const pair = String([edge.from, edge.to].sort());
    const lane = lanes.get(pair) ?? 0;
    lanes.set(pair, lane + Number(!isStraight));
    const weight = stressed.includes(edge) ? "strong" : steps.length ? "weak" : "";
    return edgeOf(edge, courseOf(places[edge.from], places[edge.to], isStraight, lane), weight);
  });
  const boxes = shown.map((index) =>
    svg(
      "g",
      { transform: `translate(${places[index].x} ${places[index].y})` },
      svg("title", {}, actionOf(events[index])),
      svg("rect", {
        class: touches(index, stressed) ? "event involved" : "event",
        x: -BOX.width / 2,
        y: -BOX.height / 2,
        ...BOX,
        rx: 7,
      }),
      svg("text", { class: "action", y: -3 }, clipped(actionOf(events[index]), 23)),
      svg("text", { class: "faint", y: 13 }, detailOf(events[index])),
    ),
  );
  const told = (/** @type {number} */ index) => `${events[index].thread}'s ${actionOf(events[index])}`;
  const story = edges
    .filter((edge) => edge.kind !== "sb" || stressed.includes(edge))
    .map((edge) => `${edge.kind} from ${told(edge.from)} to ${told(edge.to)}`);
  const picture = svg(
    "svg",
    {
      class: "graph",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": story.join("; ") || shown.map(told).join("; "),
    },
    frameOf(leaders, height, language ? "block" : "work-group"),
    arrows.reverse(),
    boxes,
  );
  // It shrinks to fit while it can still be read, and then scrolls.
  picture.style.minWidth = `${0.62 * width}px`;
  return scroller("Graph of the execution", "", picture);
}
