// Ties the parts together: the header, the list with its search, and the selection.

const project = readProject(JSON.parse(byId("data").textContent));
const state = {
  reach: project.nodes.length > CROWD ? "lineage" : "all",
  status: null,
  matches: null,
};
const selectedNode = () =>
  project.byKey.get(new URLSearchParams(`key=${location.hash.slice(1)}`).get("key"));
const select = (node) => (location.hash = node ? addressOf(node) : "");
const graph = new Graph(byId("graph"), project, select);

function drawHeader() {
  const { name, target, run, nodes } = project;
  const verdict = !run
    ? "Nothing has run yet"
    : run.interrupted
      ? "Interrupted"
      : run.status === "success"
        ? "Succeeded"
        : "Failed";
  document.title = `${name} \u00b7 Ingot report`;
  byId("project").textContent = name;
  setChildren(byId("summary"), [
    pill(!run ? "idle" : run.status === "success" ? "success" : "failed", verdict),
    target && html("span", {}, faint("target "), target),
    faint(plural(nodes.length, "node")),
    run?.started_at && faint(run.started_at.replace("T", " ").replace("Z", " UTC")),
  ]);
}

function drawFilters() {
  const filter = ([status, word]) => {
    const count = project.nodes.filter((node) => node.status === status).length;
    const toggle = () => {
      state.status = state.status === status ? null : status;
      search();
    };
    return (
      count > 0 &&
      html(
        "button",
        { class: `pill ${status}`, value: status, onclick: toggle },
        `${count} ${word}`,
      )
    );
  };
  setChildren(byId("filters"), Object.entries(STATUS_WORDS).map(filter));
}

// What needs attention comes first.
function drawList() {
  const urgency = (node) => Math.min(2, Object.keys(STATUS_WORDS).indexOf(node.status));
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const nodes = [...project.nodes].sort(
    (a, b) => urgency(a) - urgency(b) || byName(a.name, b.name),
  );
  const rows = new Map(
    nodes.map((node) => [
      node,
      html(
        "a",
        { href: addressOf(node), title: `${node.name}: ${STATUS_WORDS[node.status]}` },
        dot(node.status),
        html("span", { class: "name" }, node.name),
        node.ran && faint(duration(node.time)),
      ),
    ]),
  );
  setChildren(byId("list"), [
    [...rows.values()],
    html("p", { id: "no-match", class: "faint", hidden: "" }, "Nothing matches."),
  ]);
  return rows;
}

function markPressed(container, value) {
  for (const button of container.children)
    button.setAttribute("aria-pressed", button.value === value);
}

function showGraph() {
  const selected = selectedNode();
  markPressed(byId("reach"), selected ? state.reach : "all");
  for (const button of byId("reach").children)
    button.disabled = !selected && button.value !== "all";
  graph.show(selected, state.reach, state.matches);
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (node) =>
    (!state.status || node.status === state.status) &&
    words.every((word) => node.words.includes(word));
  state.matches = words.length > 0 || state.status ? new Set(project.nodes.filter(fits)) : null;
  for (const [node, row] of listRows) row.hidden = state.matches?.has(node) === false;
  byId("no-match").hidden = state.matches?.size !== 0;
  markPressed(byId("filters"), state.status);
  showGraph();
}

function showSelection() {
  const selected = selectedNode();
  setChildren(
    byId("details"),
    selected ? describeNode(selected) : describeBuild(project),
  ).scrollTop = 0;
  markCurrent(byId("list"), selected);
  markCurrent(byId("timeline"), selected);
  showGraph();
}

function onKey(event) {
  const box = byId("search");
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.select();
  } else if (event.key === "Enter" && event.target === box) {
    select(
      project.byKey.get(box.value.trim()) ?? [...listRows].find(([, row]) => !row.hidden)?.[0],
    );
  } else if (event.key === "Escape") {
    select(null);
  }
}

function followTheme() {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (dataset.theme = prefersDark.matches ? "dark" : "light");
  follow();
  prefersDark.addEventListener("change", follow);
  byId("theme").onclick = () => (dataset.theme = dataset.theme === "dark" ? "light" : "dark");
}

followTheme();
drawHeader();
drawFilters();
const listRows = drawList();
drawTimeline(byId("timeline"), project);
showSelection();

addEventListener("hashchange", showSelection);
addEventListener("keydown", onKey);
addEventListener("resize", () => graph.fit());
byId("search").oninput = search;
byId("fit").onclick = () => graph.fit();
byId("zoom-in").onclick = () => graph.zoomBy(1.5);
byId("zoom-out").onclick = () => graph.zoomBy(1 / 1.5);
for (const button of byId("reach").children) {
  button.onclick = () => {
    state.reach = button.value;
    showGraph();
  };
}
