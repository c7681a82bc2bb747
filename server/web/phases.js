// The plain and atomic phases of each location that has both kinds of access.

import { badge, h, scroller } from "./dom.js";
import { folded } from "./fold.js";
import { actionOf } from "./graph.js";

/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Step} Step */

const MOST_LOCATIONS = 20;

/** @param {Step[]} steps */
function linesOf(steps) {
  const places = [...new Set(steps.map((step) => `${step.operation} on line ${step.line}`))];
  return places
    .slice(0, 4)
    .map((place) => h("div", "", place))
    .concat(places.length > 4 ? [h("div", "", `and ${places.length - 4} more`)] : []);
}

/** @param {import("./types.js").Phasing} phasing */
function timelineOf({ location, phases, unordered }) {
  const ordered = (phases ?? []).flatMap((phase, index) => [
    index > 0 &&
      h("li", "between", h("strong", "", "ordered by"), phase.after.length ? linesOf(phase.after) : "program order"),
    h("li", phase.kind, h("strong", "", phase.kind), linesOf(phase.accesses)),
  ]);
  const clash = (unordered ?? []).map((step) =>
    h(
      "li",
      "unordered",
      h("strong", "", `${step.atomic ? "atomic" : "plain"}, unordered`),
      `${step.thread}: ${actionOf(step)} on line ${step.line}`,
    ),
  );
  return (phases || unordered) && scroller(`Phases of ${location}`, "", h("ol", "timeline", ordered, clash));
}

/** @param {Result[]} results */
export function phasesOf(results) {
  const all = folded(
    results,
    (result) => result.phases,
    (phasing) => JSON.stringify([phasing.location, phasing.phased, phasing.phases?.map((phase) => phase.kind)]),
  );
  return (
    all.length > 0 &&
    h(
      "section",
      "card stack",
      h("h2", "", "Plain and atomic phases"),
      all
        .slice(0, MOST_LOCATIONS)
        .flatMap(({ part, under }) => [
          h(
            "div",
            "row",
            h("h3", "mono", part.location),
            part.phased === null
              ? badge("incomplete", "unknown")
              : badge(part.phased ? "pass" : "fail", part.phased ? "phased" : "not phased"),
            under,
          ),
          timelineOf(part),
        ]),
      all.length > MOST_LOCATIONS &&
        h("p", "faint", `These are the first ${MOST_LOCATIONS}. The job's JSON report has all.`),
    )
  );
}
