// Histograms of the built (instance, arch) pairs, stacked by kind.

const BINS = 32;
const TICKS = 4;
const COLOURS = ["#4269d0", "#efb118", "#ff725c", "#6cc5b0", "#3ca951", "#ff8ab7", "#a463f2", "#97bbf5", "#9c6b4e", "#9498a0"];
const colourOf = (kind) => COLOURS[KINDS.indexOf(kind) % COLOURS.length];

function linearScale({ most }) {
  const width = Math.max(1, 2 ** Math.ceil(Math.log2(most / BINS)));
  return { edge: (bin) => bin * width, position: (value) => value / width };
}

/** Sizes span orders of magnitude. Each tick is a power of two. */
function logScale({ least, most }) {
  const first = Math.ceil(Math.log2(Math.max(least, 2))) - 1;
  const octaves = TICKS * Math.max(1, Math.ceil((Math.log2(most) - first) / TICKS));
  return {
    edge: (bin) => Math.round(2 ** (first + (bin * octaves) / BINS)),
    position: (value) => ((Math.log2(value) - first) * BINS) / octaves,
  };
}

const PLOTS = { size_bytes: logScale, vgprs: linearScale, lds_bytes: linearScale };

function drawPlots(view) {
  const kinds = new Set();
  forEachBuilt(view, (_, row) => kinds.add(row.kind));
  const entry = (kind) => element("li", { style: { "--colour": colourOf(kind) } }, kind);
  byId("legend").replaceChildren(...[...kinds].sort().map(entry));
  const plots = kinds.size
    ? Object.keys(PLOTS).map((metric) => histogram(view, metric))
    : [element("p", { class: "panel empty" }, "None of these instances is built.")];
  byId("plots").replaceChildren(...plots);
}

function histogram(view, metric) {
  const { label, format } = METRICS[metric];
  const range = rangeOf(view, metric);
  const scale = PLOTS[metric](range);

  // A bin holds its upper edge, so that 64 KiB of LDS needs no bin beyond 64 KiB.
  const bins = Array.from({ length: BINS }, () => ({ total: 0, kinds: new Map() }));
  forEachBuilt(view, (cell, { kind }) => {
    const bin = bins[Math.max(0, Math.ceil(scale.position(cell[metric])) - 1)];
    bin.total += 1;
    bin.kinds.set(kind, (bin.kinds.get(kind) ?? 0) + 1);
  });
  const tallest = Math.max(...bins.map((bin) => bin.total));

  const bar = ({ total, kinds }, index) => {
    const title = `${format(scale.edge(index))} to ${format(scale.edge(index + 1))}: ${counted(total, "pair")}`;
    const parts = KINDS.filter((kind) => kinds.has(kind)).map((kind) =>
      element("span", { style: { height: `${(100 * kinds.get(kind)) / tallest}%`, background: colourOf(kind) } }),
    );
    return element("div", { title }, ...parts);
  };
  const tick = (_, index) => element("span", {}, format(scale.edge((index * BINS) / TICKS)));
  const extent = `${format(range.least)} to ${format(range.most)}`;
  return element(
    "figure",
    { class: "panel" },
    element("figcaption", {}, element("h3", {}, label), extent),
    element("div", { class: "peak" }, counted(tallest, "pair")),
    element("div", { class: "bars", role: "img", "aria-label": `${label}: ${extent}` }, ...bins.map(bar)),
    element("div", { class: "ticks" }, ...Array.from({ length: TICKS + 1 }, tick)),
  );
}
