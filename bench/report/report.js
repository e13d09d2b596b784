// Renders a chart in each canvas from the JSON in its `data-plot` attribute, written by charts.cpp.

/**
 * @typedef {object} Plot
 * @property {"times" | "history" | "shares" | "counts"} kind
 * @property {string} unit The title of the value axis.
 * @property {string[]} labels The bar labels. Empty for a line chart.
 * @property {{label: string, color: string, data: number[] | {x: number, y: number}[]}[]} series
 */

/** @param {string} text */
const makeAxisTitle = (text) => ({ display: true, text });

/**
 * Formats the ticks at 1, 3, 10, 30 and so on. Returns null for other ticks, which hides them.
 * @param {number | string} seconds
 */
function formatTimeTick(seconds) {
  const value = Number(seconds);
  if (!/^[13]\.0e/.test(value.toExponential(1))) return null;
  return value < 1 ? `${Math.round(value * 1000)} ms` : `${value} s`;
}

/** @param {Plot} plot @returns {import("chart.js").ChartOptions<"bar" | "line">["scales"]} */
function makeScales({ kind, unit }) {
  const valueAxis = { title: makeAxisTitle(unit), min: 0 };
  if (kind === "times") {
    const ticks = { callback: formatTimeTick, maxRotation: 0 };
    return {
      x: { type: "logarithmic", title: makeAxisTitle("Took at most (log scale)"), ticks },
      y: { ...valueAxis, max: 100 },
    };
  }
  if (kind === "history")
    return { x: { type: "linear", title: makeAxisTitle("Minutes") }, y: valueAxis };
  const stacked = kind === "shares";
  return {
    x: { ...valueAxis, stacked, max: stacked ? 100 : undefined },
    y: { stacked, grid: { display: false } },
  };
}

for (const canvas of document.querySelectorAll("canvas")) {
  /** @type {Plot} */
  const plot = JSON.parse(canvas.dataset.plot ?? "");
  const isBarChart = plot.labels.length > 0;
  const datasets = plot.series.map(({ label, color, data }) => {
    const cssColor = getComputedStyle(canvas).getPropertyValue(`--${color}`);
    return { label, data, borderColor: cssColor, backgroundColor: cssColor, maxBarThickness: 48 };
  });
  new Chart(canvas, {
    type: isBarChart ? "bar" : "line",
    data: { labels: plot.labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: isBarChart ? "y" : "x",
      interaction: { intersect: false, axis: isBarChart ? "y" : "xy" },
      elements: { point: { radius: 0 }, line: { borderWidth: 2 } },
      plugins: { legend: { labels: { boxWidth: 12 } } },
      scales: makeScales(plot),
    },
  });
}
