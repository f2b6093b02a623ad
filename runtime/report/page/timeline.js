// The timeline: a lane for each worker, a bar for each node that ran.

// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
}

function drawTimeline(element, project) {
  const ran = project.nodes.filter((node) => node.ran);
  element.hidden = ran.length === 0;
  if (element.hidden) return;

  const start = ran.reduce((first, node) => Math.min(first, node.result.started_us), Infinity);
  const span = ran.reduce(
    (last, node) => Math.max(last, node.result.started_us + node.time - start),
    1,
  );
  const percent = (time) => `${(100 * time) / span}%`;
  const critical = new Set(project.critical);
  const count = ran.reduce((most, node) => Math.max(most, node.result.worker + 1), 0);
  const workers = Array.from({ length: count }, (_, worker) => worker);

  const bar = (node) =>
    html(
      "a",
      {
        class: `bar ${node.status} ${critical.has(node) ? "critical" : ""}`,
        href: addressOf(node),
        title: `${node.name}: ${duration(node.time)}`,
        tabindex: -1,
        style: `left: ${percent(node.result.started_us - start)}; width: ${percent(node.time)}`,
      },
      html("span", {}, node.name),
    );
  const lane = (worker) =>
    html("div", { class: "lane" }, ran.filter((node) => node.result.worker === worker).map(bar));

  const axis = html("div", { class: "axis faint" });
  const sheet = html("div", {}, axis, workers.map(lane));
  const stretch = (factor) => {
    const step = roundStep(span / factor / 8);
    const ticks = Array.from({ length: Math.ceil(span / step) }, (_, index) => index * step);
    sheet.style.width = `${100 * factor}%`;
    setChildren(
      axis,
      ticks.map((time) => html("span", { style: `left: ${percent(time)}` }, duration(time))),
    );
  };
  stretch(1);

  const zoom = { type: "range", min: 0, max: 7, step: 0.25, value: 0 };
  setChildren(element, [
    html(
      "div",
      { class: "heading" },
      html("h3", {}, "Timeline"),
      html(
        "span",
        { class: "key faint" },
        `critical path, ${duration(totalTime(project.critical))}`,
      ),
      html(
        "label",
        { class: "faint" },
        "Zoom",
        html("input", { ...zoom, oninput: (event) => stretch(2 ** event.target.value) }),
      ),
    ),
    html(
      "div",
      { class: "lanes" },
      html(
        "div",
        { class: "labels faint" },
        workers.map((worker) => html("div", {}, `worker ${worker + 1}`)),
      ),
      html("div", { class: "tracks" }, sheet),
    ),
  ]);
}
