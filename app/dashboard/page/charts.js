// Line charts of recent rates, rendered with Chart.js.

import { createElement } from "./dom.js";
import { formatNumber, formatTimeOfDay } from "./format.js";

/** @import { Variant } from "./components.js" */
/** @import { Rates, CounterHistory } from "./history.js" */

/** @typedef {{label: string, variant: Variant, data: {x: number, y: number}[]}} Series */

const minTimeRangeMs = 60_000;
/** Points further apart are not connected: the tab was hidden or the backend was unreachable. */
const maxGapMs = 12_000;

/**
 * @param {CounterHistory} counterHistory
 * @param {[rate: keyof Rates, label: string, variant: Variant][]} definitions
 */
export function renderRateChart({ points }, definitions) {
  const series = definitions.map(([rate, label, variant]) => {
    const data = points.map(({ time, rates }) => ({ x: time, y: Math.round(rates[rate]) }));
    return { label, variant, data };
  });
  const latestValues = series.map(
    ({ label, data }) => `${label}: ${formatNumber(data.at(-1)?.y ?? 0)}`,
  );
  return createElement("rate-chart", {
    role: "img",
    "aria-label": `A chart. ${latestValues.join(", ")}`,
    "data-series": JSON.stringify(series),
  });
}

/** @param {number} start @param {number} end @param {(name: string) => string} getColor
 * @returns {import("chart.js").ChartOptions<"line">} */
function makeChartOptions(start, end, getColor) {
  const color = getColor("muted");
  const grid = { color: getColor("border"), drawBorder: false };
  const tickOptions = { color, count: 4, maxRotation: 0, align: /** @type {const} */ ("inner") };
  return {
    animation: false,
    maintainAspectRatio: false,
    spanGaps: maxGapMs,
    interaction: { intersect: false, mode: "index" },
    elements: { point: { radius: 0 }, line: { borderWidth: 2 } },
    plugins: {
      legend: { align: "end", labels: { color, boxWidth: 12, boxHeight: 2 } },
      tooltip: { callbacks: { title: ([first]) => formatTimeOfDay(first.parsed.x) } },
    },
    scales: {
      x: {
        type: "linear",
        min: Math.min(start, end - minTimeRangeMs),
        max: end,
        grid: { ...grid, display: false },
        ticks: { ...tickOptions, callback: (time) => formatTimeOfDay(Number(time)) },
      },
      y: { min: 0, suggestedMax: 4, grid, ticks: { color, maxTicksLimit: 5, precision: 0 } },
    },
  };
}

/** The canvas is in a shadow tree, so that `patchChildren` does not modify it. */
class RateChart extends HTMLElement {
  static observedAttributes = ["data-series"];

  #canvas = document.createElement("canvas");
  /** @type {import("chart.js").Chart<"line"> | undefined} */
  #chart;

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).append(this.#canvas);
  }

  connectedCallback() {
    this.#chart = new Chart(this.#canvas, { type: "line", data: { datasets: [] } });
    this.attributeChangedCallback();
  }

  disconnectedCallback() {
    this.#chart?.destroy();
    this.#chart = undefined;
  }

  attributeChangedCallback() {
    const chart = this.#chart;
    if (!chart) return;
    /** @type {Series[]} */
    const series = JSON.parse(this.dataset.series ?? "[]");
    /** @param {string} name */
    const getColor = (name) => getComputedStyle(this).getPropertyValue(`--${name}`);
    // Reuse the dataset objects: Chart.js tracks hidden datasets by object identity.
    chart.data.datasets = series.map(({ label, variant, data }, index) => {
      const colors = { borderColor: getColor(variant), backgroundColor: getColor(variant) };
      return Object.assign(chart.data.datasets[index] ?? {}, { label, data, ...colors });
    });
    const end = series[0].data.at(-1)?.x ?? Date.now();
    chart.options = makeChartOptions(series[0].data[0]?.x ?? end, end, getColor);
    chart.resize();
    chart.update();
  }
}

customElements.define("rate-chart", RateChart);
