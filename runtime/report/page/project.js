// The embedded data: the project's nodes, parents first, joined with the results of the last build.

const STATUS_WORDS = {
  failed: "failed",
  warned: "warned",
  skipped: "skipped",
  success: "built",
  idle: "not run",
};

// Functions have names of their own, which may repeat a model's.
const keyOf = (entry) => (entry.materialized === "function" ? `${entry.name}()` : entry.name);

function statusOf(result) {
  if (!result) return "idle";
  if (result.status !== "success") return result.status === "failed" ? "failed" : "skipped";
  const warned =
    result.warnings ||
    result.audits?.some((audit) => audit.outcome === "warn") ||
    result.expectations?.some((rule) => rule.action === "warn" && rule.failed_rows > 0);
  return warned ? "warned" : "success";
}

function readProject(data) {
  const { nodes, run } = data;
  const results = [run?.sources, run?.functions, run?.models].flatMap((group) => group ?? []);
  const byKey = new Map(nodes.map((node) => [keyOf(node), node]));
  for (const result of results) {
    // A model may have been deleted since it was built. It keeps its place in the timeline.
    if (!byKey.has(keyOf(result))) {
      const { name, materialized } = result;
      const description = "This is no longer in the project.";
      nodes.push({
        name,
        materialized,
        description,
        parents: [],
        tags: [],
        columns: [],
        audits: [],
      });
      byKey.set(keyOf(result), nodes.at(-1));
    }
    byKey.get(keyOf(result)).result = result;
  }
  for (const node of nodes) {
    node.key = keyOf(node);
    node.status = statusOf(node.result);
    node.ran = node.result?.worker !== undefined;
    node.time = node.ran ? node.result.duration_us : 0;
    node.children = [];
    node.parents = node.parents.map((index) => nodes[index]);
    node.parents.forEach((parent) => parent.children.push(node));
    node.words = [
      node.name,
      node.materialized,
      node.description,
      node.tags,
      node.columns.map((c) => c.name),
    ]
      .flat()
      .join("\n")
      .toLowerCase();
  }
  return {
    name: data.project,
    target: run?.target ?? data.target,
    run,
    nodes,
    byKey,
    critical: criticalPath(nodes),
  };
}

// The chain of dependencies that took longest: no number of workers would build faster than it.
function criticalPath(nodes) {
  const longest = new Map();
  const longer = (best, node) =>
    longest.get(node).time > (longest.get(best)?.time ?? 0) ? node : best;
  for (const node of nodes) {
    const via = node.parents.reduce(longer, null);
    longest.set(node, { via, time: node.time + (longest.get(via)?.time ?? 0) });
  }
  const path = [];
  for (let node = nodes.reduce(longer, null); node; node = longest.get(node).via) {
    if (node.ran) path.push(node);
  }
  return path.reverse();
}

const totalTime = (nodes) => nodes.reduce((sum, node) => sum + node.time, 0);

// All that can be reached from `start` along "parents" or "children".
function reachable(start, direction) {
  const found = new Set(start[direction]);
  for (const node of found) node[direction].forEach((next) => found.add(next));
  return found;
}
