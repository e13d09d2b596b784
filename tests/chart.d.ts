// The report and the dashboard load Chart.js as a classic script, which defines this global.
declare const Chart: typeof import("chart.js").Chart;
