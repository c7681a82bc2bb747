// Who is connected, and how fast the queue moves.

import { get } from "./api.js";
import { figures, h, moment, notice, refresh, svg, table } from "./dom.js";
import { poller } from "./live.js";

/** @typedef {import("./types.js").Node} Node */

const SAMPLES = 120;

/** @param {string} title @param {{time: number, rate: number, queued: number}[]} history @param {"rate" | "queued"} part */
function trendOf(title, history, part) {
  const peak = Math.max(...history.map((each) => each[part]));
  const span = history[history.length - 1].time - history[0].time;
  const points = history.map(
    (each) => `${((each.time - history[0].time) * SAMPLES) / (span || 1)},${98 - (96 * each[part]) / (peak || 1)}`,
  );
  const picture = {
    class: "trend",
    viewBox: `0 0 ${SAMPLES} 100`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${title}, over time`,
  };
  return h(
    "section",
    "card stack",
    h(
      "div",
      "row apart",
      h("h2", "", title),
      h("span", "faint", `peak ${peak.toLocaleString("en")} in the last ${Math.round(span / 1000)} s`),
    ),
    svg("svg", picture, svg("polyline", { points: points.join(" ") })),
  );
}

/** Each tool's version once. A worker lists them by ability, with digests.
 * @param {Node} node
 */
const versionsOf = ({ compilers }) =>
  compilers
    ? [
        ...new Set(
          [...compilers.matchAll(/([^\s(]+) \((.*?), [0-9a-f]{32}\)/g)].map(
            ([, tool, version]) => `${tool} (${version})`,
          ),
        ),
      ].join(", ")
    : "none";

/** @param {import("./types.js").Visit} visit */
export async function showWorkers({ signal }) {
  const place = h("div", "stack");
  /** @type {{time: number, rate: number, queued: number}[]} */
  const history = [];
  let last = { time: 0, finished: new Map() };
  const poll = poller(
    (signal) => get("workers", {}, signal),
    (/** @type {{workers: Node[], queued: number}} */ { workers, queued }) => {
      const time = performance.now();
      const rateOf = (/** @type {Node} */ node) =>
        Math.round((1000 * (node.finished - (last.finished.get(node.id) ?? node.finished))) / (time - last.time));
      const sum = (/** @type {(node: Node) => number} */ part) =>
        workers.reduce((total, node) => total + part(node), 0);
      history.push({ time, rate: sum(rateOf), queued });
      history.splice(0, history.length - SAMPLES);
      const rows = workers.map((node) =>
        h(
          "tr",
          { "data-key": node.id },
          h("th", { scope: "row" }, node.host, h("span", "faint", ` pid ${node.pid}`)),
          [node.threads, node.held, rateOf(node), node.finished].map((count) =>
            h("td", "labelled brief", count.toLocaleString("en")),
          ),
          h("td", "labelled", node.version),
          h("td", { class: "labelled faint", title: node.compilers ?? false }, versionsOf(node)),
          h("td", "labelled faint", node.devices.join(", ") || "none"),
          h("td", "labelled faint", moment(node.started_at)),
        ),
      );
      refresh(
        place,
        figures([
          ["workers", workers.length],
          ["threads", sum((node) => node.threads)],
          ["tasks a second", sum(rateOf)],
          ["tasks queued", queued],
        ]),
        h("div", "split even", trendOf("Tasks a second", history, "rate"), trendOf("Queue depth", history, "queued")),
        rows.length
          ? table(
              "Workers",
              [
                "Worker",
                "Threads",
                "Holds",
                "Tasks a second",
                "Finished",
                "Version",
                "Compilers",
                "Devices",
                "Connected",
              ],
              rows,
            )
          : notice(
              "No worker is connected",
              "Jobs wait until one is. Start ",
              h("code", "", "phasecheck-worker"),
              " with this server's broker.",
            ),
      );
      last = { time, finished: new Map(workers.map((node) => [node.id, node.finished])) };
      return true;
    },
    signal,
  );
  await poll(true);
  return [h("h1", "", "Workers"), place];
}
