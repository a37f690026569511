const all = (selector) => [...document.querySelectorAll(selector)];
const dataOf = (plot) => JSON.parse(plot.nextElementSibling.textContent);
const chosen = (name) => document.querySelector(`[name=${name}]:checked`)?.value ?? "0";
const sizeOf = (plot) => ({ width: plot.clientWidth, height: plot.clientHeight });
const config = { displayModeBar: false };

const map = document.querySelector("#map .plot");
const { labels, views } = dataOf(map);

function drawMap() {
  const { points, answers } = views[chosen("view")];
  const own = labels[chosen("answer")];
  const { data, layout } = structuredClone(answers[chosen("answer")]);
  for (const trace of data.filter((trace) => "meta" in trace)) {
    for (const [name, values] of Object.entries(points)) {
      trace[name] = values.filter((_, row) => own[row] === trace.meta);
    }
  }
  for (const name of ["view", "answer"]) {
    for (const part of all(`[data-${name}]`)) part.hidden = part.dataset[name] !== chosen(name);
  }
  Plotly.react(map, data, { ...layout, ...sizeOf(map) }, config);
}

function fitFigures() {
  for (const plot of all(".plot")) {
    const size = sizeOf(plot);
    if (size.width && size.width !== plot.layout.width) Plotly.relayout(plot, size);
  }
}

drawMap();
for (const plot of all("figure .plot")) {
  const { data, layout } = dataOf(plot);
  Plotly.newPlot(plot, data, { ...layout, ...sizeOf(plot) }, config);
}
document.querySelector("#map").addEventListener("change", drawMap);
addEventListener("resize", fitFigures);

// No script runs once the paper is laid out, so the page takes the paper's width beforehand.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = all("details[data-prints=True]:not([open])");
  for (const details of unfolded) details.open = true;
  document.body.classList.add("printing");
  fitFigures();
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
  document.body.classList.remove("printing");
  fitFigures();
});
