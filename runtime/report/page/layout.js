// Places nodes in layers from left to right, ordered so that few edges cross.

const NODE = { width: 168, height: 46, gapX: 40, gapY: 22 };
const SWEEPS = 8;
// Beyond this many nodes, edges are not routed around others, and tall layers are folded.
const CROWD = 150;

function assignLayers(nodes, shown) {
  const layerOf = new Map();
  const layersOf = (others) =>
    others.filter((node) => shown.has(node)).map((node) => layerOf.get(node));
  for (const node of nodes) {
    layerOf.set(node, layersOf(node.parents).reduce((a, b) => Math.max(a, b), -1) + 1);
  }
  // A node without inputs stands just before its first reader.
  for (const node of nodes) {
    const readers = layersOf(node.children);
    if (layerOf.get(node) === 0 && readers.length > 0) {
      layerOf.set(node, readers.reduce((a, b) => Math.min(a, b)) - 1);
    }
  }
  return layerOf;
}

// A slot is a node's place, or a gap that an edge keeps in each layer that it passes.
function makeSlots(nodes, routed) {
  const shown = new Set(nodes);
  const layerOf = assignLayers(nodes, shown);
  const layers = [];
  const addSlot = (layer, height) => {
    const slot = { height, left: [], right: [], y: 0 };
    (layers[layer] ??= []).push(slot);
    return slot;
  };
  const slots = new Map(nodes.map((node) => [node, addSlot(layerOf.get(node), NODE.height)]));
  const edges = [];
  for (const to of nodes) {
    for (const from of to.parents.filter((parent) => shown.has(parent))) {
      const route = [slots.get(from)];
      for (let layer = layerOf.get(from) + 1; routed && layer < layerOf.get(to); layer++) {
        route.push(addSlot(layer, 0));
      }
      route.push(slots.get(to));
      for (let i = 1; i < route.length; i++) {
        route[i].left.push(route[i - 1]);
        route[i - 1].right.push(route[i]);
      }
      edges.push({ from, to, route });
    }
  }
  return { layers: layers.filter(Boolean), slots, edges };
}

// Keeps the slots' order, and puts each as near its `wish` as the others allow: those that would
// overlap are pooled, and a pool sits at the mean of its wishes.
function spread(layer) {
  const pools = [];
  let offset = 0;
  for (const slot of layer) {
    slot.offset = offset + slot.height / 2;
    offset += slot.height + NODE.gapY;
    let pool = { sum: slot.wish - slot.offset, count: 1 };
    while (pools.length > 0 && pools.at(-1).sum / pools.at(-1).count > pool.sum / pool.count) {
      const above = pools.pop();
      pool = { sum: above.sum + pool.sum, count: above.count + pool.count };
    }
    pools.push(pool);
  }
  let next = 0;
  for (const { sum, count } of pools) {
    for (const slot of layer.slice(next, (next += count))) slot.y = sum / count + slot.offset;
  }
}

function settle(layers) {
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const forward = sweep % 2 === 0;
    for (const layer of forward ? layers : [...layers].reverse()) {
      for (const slot of layer) {
        const pulls = forward ? slot.left : slot.right;
        slot.wish =
          pulls.length > 0 ? pulls.reduce((sum, { y }) => sum + y, 0) / pulls.length : slot.y;
      }
      spread(layer.sort((a, b) => a.wish - b.wish));
    }
  }
}

// Folds each layer into as many columns as give the whole roughly the shape of a screen.
function fold(layers, count) {
  const stepX = NODE.width + NODE.gapY;
  const stepY = NODE.height + NODE.gapY;
  const most = Math.ceil(Math.sqrt((count * stepX) / stepY / 1.1));
  let x = 0;
  for (const layer of layers) {
    const columns = Math.ceil(layer.length / most);
    const rows = Math.ceil(layer.length / columns);
    layer.forEach((slot, index) => {
      slot.x = x + (index % columns) * stepX;
      slot.y = (Math.floor(index / columns) - rows / 2) * stepY;
    });
    x += columns * stepX + 3 * NODE.gapX;
  }
}

// `nodes` come parents first. A slot's `x` is its left side, and its `y` its middle.
function layOut(nodes) {
  const crowded = nodes.length > CROWD;
  const { layers, slots, edges } = makeSlots(nodes, !crowded);
  settle(layers);
  if (crowded) {
    fold(layers, nodes.length);
  } else {
    layers.forEach((layer, index) => {
      for (const slot of layer) slot.x = index * (NODE.width + NODE.gapX);
    });
  }
  const bounds = { left: 0, right: NODE.width, top: 0, bottom: 0 };
  for (const { x, y, height } of layers.flat()) {
    bounds.right = Math.max(bounds.right, x + NODE.width);
    bounds.top = Math.min(bounds.top, y - height / 2);
    bounds.bottom = Math.max(bounds.bottom, y + height / 2);
  }
  return { slots, edges, bounds, crowded };
}
