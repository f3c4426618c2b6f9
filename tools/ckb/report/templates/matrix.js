// The instance-by-arch table. Only one page of it is in the document.

const PAGE_ROWS = 50;

/** `table.sortedBy` is the index of an arch, or null for the order of names. */
function drawMatrix(view, metric, table) {
  const pages = Math.max(1, Math.ceil(view.rows.length / PAGE_ROWS));
  const rows = sorted(view.rows, metric, table).slice(table.page * PAGE_ROWS, (table.page + 1) * PAGE_ROWS);
  const redraw = (changes) => drawMatrix(view, metric, Object.assign(table, changes));

  const share = view.rows.length < INSTANCES.length ? `${formatCount(view.rows.length)} of ` : "";
  byId("count").textContent = share + counted(INSTANCES.length, "instance");
  byId("page").textContent = `${formatCount(table.page + 1)} / ${formatCount(pages)}`;
  for (const [id, page] of [["previous", table.page - 1], ["next", table.page + 1]]) {
    Object.assign(byId(id), { disabled: page < 0 || page >= pages, onclick: () => redraw({ page }) });
  }

  const cells = rows.flatMap((row) => view.columns.map((index) => row.cells[index]));
  const reasons = [...new Set(cells.filter((cell) => !STATUSES.built(cell)).map((cell) => cell.reason))];
  byId("reasons").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));

  const { most } = rangeOf(view, metric);
  const drawCell = (cell) => (STATUSES.built(cell) ? builtCell(cell, metric, most) : noteCell(cell, reasons));
  const nothing = element("td", { class: "empty", colspan: view.columns.length + 2 }, "No instance matches.");
  byId("matrix").tHead.replaceChildren(headings(view.columns, table, redraw));
  byId("matrix").tBodies[0].replaceChildren(
    ...(rows.length ? rows.map((row) => instanceRow(row, view.columns, drawCell)) : [element("tr", {}, nothing)]),
  );
}

function sorted(rows, metric, { sortedBy, descending }) {
  if (sortedBy === null) return descending ? [...rows].reverse() : rows;
  // What is not built comes last in either order.
  const key = (row) => row.cells[sortedBy][metric] ?? (descending ? -1 : Number.MAX_VALUE);
  return [...rows].sort((a, b) => (descending ? key(b) - key(a) : key(a) - key(b)));
}

function headings(columns, table, redraw) {
  const heading = (label, sortedBy) => {
    const current = table.sortedBy === sortedBy;
    const order = current ? (table.descending ? "descending" : "ascending") : "none";
    const onclick = () => {
      redraw({ sortedBy, descending: current ? !table.descending : sortedBy !== null, page: 0 });
      byId("matrix").querySelector("th:not([aria-sort=none]) > button").focus();
    };
    return element("th", { scope: "col", "aria-sort": order }, element("button", { onclick }, label));
  };
  const archs = columns.map((index) => heading(ARCHS[index], index));
  return element("tr", {}, heading("Instance", null), element("th", { scope: "col" }, "Kind"), ...archs);
}

function instanceRow(row, columns, drawCell) {
  const name = element("button", { "aria-expanded": false }, row.name);
  const made = element(
    "tr",
    {},
    element("th", { scope: "row" }, name),
    element("td", { class: "kind", style: { "--colour": colourOf(row.kind) } }, row.kind),
    ...columns.map((index) => drawCell(row.cells[index])),
  );
  name.onclick = () => {
    const open = name.getAttribute("aria-expanded") === "true";
    name.setAttribute("aria-expanded", !open);
    if (open) made.nextSibling.remove();
    else made.after(details(row, columns));
  };
  return made;
}

function builtCell(cell, metric, most) {
  const spills = STATUSES.spills(cell);
  return element(
    "td",
    {
      class: spills ? "built spills" : "built",
      title: spills ? `Spills ${cell.vgpr_spills} VGPRs and ${cell.sgpr_spills} SGPRs` : "",
      style: { "--heat": most ? cell[metric] / most : 0 },
    },
    METRICS[metric].format(cell[metric]),
  );
}

function noteCell({ status, reason }, reasons) {
  return element("td", { class: status, title: reason }, status, element("sup", {}, reasons.indexOf(reason) + 1));
}

function details(row, columns) {
  const metrics = Object.entries(METRICS);
  const line = (index) => {
    const cell = row.cells[index];
    const values = STATUSES.built(cell)
      ? metrics.map(([name, { format }]) => element("td", {}, format(cell[name])))
      : [element("td", { class: "reason", colspan: metrics.length }, cell.reason)];
    return element("tr", {}, element("th", { scope: "row" }, ARCHS[index]), ...values);
  };
  const labels = ["Arch", ...metrics.map(([, { label }]) => label)];
  const head = element("tr", {}, ...labels.map((label) => element("th", { scope: "col" }, label)));
  const content = [element("p", {}, row.brief), element("table", {}, head, ...columns.map(line))];
  return element("tr", { class: "details" }, element("td", { colspan: columns.length + 2 }, ...content));
}
