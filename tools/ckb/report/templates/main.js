// The filters. They are kept in the address, so that a view can be shared as a link.

const form = byId("filters");
const table = { page: 0, sortedBy: null, descending: false };

function fillChoices() {
  const choices = {
    ...Object.fromEntries(FACETS.map((facet) => [facet, valuesOf(facet)])),
    arch: ARCHS,
    status: Object.keys(STATUSES),
  };
  for (const [name, values] of Object.entries(choices)) {
    form.elements[name].append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
  }
  form.elements.metric.append(...Object.entries(METRICS).map(([name, { label }]) => new Option(label, name)));
}

function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) {
    field.value = wanted.get(field.name) ?? "";
    if (field.selectedIndex === -1) field.selectedIndex = 0;
  }
}

function draw() {
  const filters = Object.fromEntries(new FormData(form));
  const view = applyFilters(filters);
  drawArchs(view);
  drawPlots(view);
  drawMatrix(view, filters.metric, Object.assign(table, { page: 0 }));
}

function drawAndRemember() {
  draw();
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
}

fillChoices();
readAddress();
draw();

form.onsubmit = (event) => event.preventDefault();
document.oninput = drawAndRemember;
byId("clear").onclick = () => {
  form.reset();
  drawAndRemember();
};
window.onhashchange = () => {
  readAddress();
  draw();
};
