// The graph: drawing, panning and zooming, and the lineage of the selected node.

const ZOOM = { least: 0.01, most: 2, legible: 0.36, comfortable: 0.8 };
const LABEL = { left: 25, width: NODE.width - 32, mostCharacters: 40 };

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;

function shorten(text) {
  const characters = [...text].slice(0, LABEL.mostCharacters);
  while (ruler.measureText(text).width > LABEL.width) {
    characters.pop();
    text = `${characters.join("")}\u2026`;
  }
  return text;
}

function pathOf({ route }) {
  let path = `M${route[0].x + NODE.width} ${route[0].y}`;
  for (let i = 1; i < route.length; i++) {
    const [from, to] = [route[i - 1], route[i]];
    const middle = (from.x + NODE.width + to.x) / 2;
    path += `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
    if (i < route.length - 1) path += `h${NODE.width}`;
  }
  return path;
}

function drawNode(node, { x, y }) {
  const caption = node.materialized.replaceAll("_", " ");
  return svg(
    "g",
    { transform: `translate(${x} ${y - NODE.height / 2})`, "data-key": node.key },
    svg("title", {}, `${node.name}: ${STATUS_WORDS[node.status]}`),
    svg("rect", { class: "box", width: NODE.width, height: NODE.height, rx: 8 }),
    svg("circle", { cx: 14, cy: 16, r: 4 }),
    svg("text", { x: LABEL.left, y: 20 }, shorten(node.name)),
    svg("text", { x: LABEL.left, y: 36, class: "kind" }, shorten(caption)),
  );
}

class Graph {
  constructor(element, project, onSelect) {
    this.element = element;
    this.project = project;
    this.view = { x: 0, y: 0, zoom: 1 };
    this.listen(onSelect);
  }

  listen(onSelect) {
    let press = null;
    this.element.addEventListener("pointerdown", (event) => {
      press = { ...this.view, event, dragged: false };
      this.element.setPointerCapture(event.pointerId);
    });
    this.element.addEventListener("pointermove", (event) => {
      if (!press) return;
      const [x, y] = [event.clientX - press.event.clientX, event.clientY - press.event.clientY];
      press.dragged ||= Math.hypot(x, y) > 4;
      if (press.dragged) this.look(press.x + x, press.y + y, this.view.zoom);
    });
    this.element.addEventListener("pointerup", () => {
      if (press && !press.dragged) {
        onSelect(this.project.byKey.get(press.event.target.closest(".node")?.dataset.key));
      }
      press = null;
    });
    this.element.addEventListener("pointercancel", () => (press = null));
    this.element.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const { left, top } = this.element.getBoundingClientRect();
        this.zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
      },
      { passive: false },
    );
  }

  look(x, y, zoom) {
    this.view = { x, y, zoom };
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
    this.element.classList.toggle("distant", zoom < ZOOM.legible);
  }

  centre(x, y, zoom) {
    this.look(
      this.element.clientWidth / 2 - x * zoom,
      this.element.clientHeight / 2 + 18 - y * zoom,
      zoom,
    );
  }

  zoomBy(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const zoom = Math.min(ZOOM.most, Math.max(ZOOM.least, this.view.zoom * factor));
    const change = zoom / this.view.zoom;
    this.look(x - (x - this.view.x) * change, y - (y - this.view.y) * change, zoom);
  }

  fit() {
    const { left, right, top, bottom } = this.layout.bounds;
    const across = (this.element.clientWidth - 36) / (right - left);
    const down = (this.element.clientHeight - 76) / (bottom - top || 1);
    this.centre(
      (left + right) / 2,
      (top + bottom) / 2,
      Math.max(ZOOM.least, Math.min(1, across, down)),
    );
  }

  // Moves only if the node is out of sight or too small to read.
  reveal(node) {
    const slot = this.layout.slots.get(node);
    const { x, y, zoom } = this.view;
    const [left, middle] = [x + slot.x * zoom, y + slot.y * zoom];
    const inSight =
      left >= 0 &&
      left + NODE.width * zoom <= this.element.clientWidth &&
      middle >= NODE.height &&
      middle <= this.element.clientHeight - NODE.height / 2;
    if (!inSight || zoom < ZOOM.legible) {
      this.centre(slot.x + NODE.width / 2, slot.y, Math.max(zoom, ZOOM.comfortable));
    }
  }

  draw(nodes) {
    this.nodes = nodes;
    this.layout = layOut(nodes);
    this.shapes = new Map(nodes.map((node) => [node, drawNode(node, this.layout.slots.get(node))]));
    this.lines = svg("g", {});
    this.scene = svg("g", {}, this.lines, [...this.shapes.values()]);
    this.element.replaceChildren(this.scene);
    this.element.classList.toggle("crowded", this.layout.crowded);
    this.fit();
  }

  // `reach` is "all", "lineage" or "neighbours". `matches` is the set that a search found, or null.
  show(selected, reach, matches) {
    const upstream = selected ? reachable(selected, "parents") : new Set();
    const downstream = selected ? reachable(selected, "children") : new Set();
    const roleOf = (node) =>
      node === selected
        ? "selected"
        : upstream.has(node)
          ? "upstream"
          : downstream.has(node)
            ? "downstream"
            : "";

    let nodes = this.project.nodes;
    if (selected && reach !== "all") {
      const near = new Set([selected, ...selected.parents, ...selected.children]);
      nodes = nodes.filter(reach === "lineage" ? roleOf : (node) => near.has(node));
    }
    const changed =
      nodes.length !== this.nodes?.length || nodes.some((node, i) => node !== this.nodes[i]);
    if (changed) this.draw(nodes);

    for (const [node, shape] of this.shapes) {
      const dimmed = matches ? !matches.has(node) && node !== selected : selected && !roleOf(node);
      shape.setAttribute("class", `node ${node.status} ${roleOf(node)} ${dimmed ? "dimmed" : ""}`);
    }
    // One path for each colour keeps thousands of edges cheap.
    const paths = { rest: "", upstream: "", downstream: "" };
    for (const edge of this.layout.edges) {
      const before = upstream.has(edge.from) && (edge.to === selected || upstream.has(edge.to));
      const after =
        downstream.has(edge.to) && (edge.from === selected || downstream.has(edge.from));
      paths[before ? "upstream" : after ? "downstream" : "rest"] += pathOf(edge);
    }
    setChildren(
      this.lines,
      Object.entries(paths).map(([role, d]) => svg("path", { class: `edges ${role}`, d })),
    );
    this.element.classList.toggle("has-selection", Boolean(selected));
    if (selected && (changed || selected !== this.selected)) this.reveal(selected);
    this.selected = selected;
  }
}
