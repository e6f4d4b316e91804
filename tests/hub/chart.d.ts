// The dashboard loads Chart.js as a plain script. The npm package only supplies its types.
declare const Chart: typeof import("chart.js").Chart;
