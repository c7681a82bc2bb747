// Who is connected, and how fast the queue moves.

import { get, watch } from "./api.js";
import { figures, h, moment, notice, refresh, svg, table } from "./dom.js";

/** @typedef {import("./types.js").Node} Node */

const SAMPLES = 120;

/** @param {string} title @param {number[]} values */
function trendOf(title, values) {
  const peak = Math.max(...values);
  const points = values.map(
    (value, index) => `${(index * SAMPLES) / Math.max(values.length - 1, 1)},${98 - (96 * value) / (peak || 1)}`,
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
      h("span", "faint", `peak ${peak.toLocaleString("en")} in the last ${values.length} s`),
    ),
    svg("svg", picture, svg("polyline", { points: points.join(" ") })),
  );
}

/** @param {import("./types.js").Visit} visit */
export async function showWorkers({ signal }) {
  const [place, trouble] = [h("div", "stack"), h("div")];
  /** @type {{rate: number, queued: number}[]} */
  const history = [];
  let last = { time: 0, finished: new Map() };
  await watch(
    async () => {
      /** @type {{workers: Node[], queued: number}} */
      const { workers, queued } = await get("workers", {}, signal);
      const time = performance.now();
      const rateOf = (/** @type {Node} */ node) =>
        Math.round((1000 * (node.finished - (last.finished.get(node.id) ?? node.finished))) / (time - last.time));
      const sum = (/** @type {(node: Node) => number} */ part) =>
        workers.reduce((total, node) => total + part(node), 0);
      history.push({ rate: sum(rateOf), queued });
      history.splice(0, history.length - SAMPLES);
      const rows = workers.map((node) =>
        h(
          "tr",
          "",
          h("th", { scope: "row" }, node.host, h("span", "faint", ` pid ${node.pid}`)),
          [node.threads, node.held, rateOf(node), node.finished].map((count) =>
            h("td", "", count.toLocaleString("en")),
          ),
          h("td", "", node.version),
          h("td", "faint", node.compilers ?? "none"),
          h("td", "faint", node.devices.join(", ") || "none"),
          h("td", "faint", moment(node.started_at)),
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
        h(
          "div",
          "split",
          trendOf(
            "Tasks a second",
            history.map((each) => each.rate),
          ),
          trendOf(
            "Queue depth",
            history.map((each) => each.queued),
          ),
        ),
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
    trouble,
    signal,
  );
  return [h("h1", "", "Workers"), trouble, place];
}
