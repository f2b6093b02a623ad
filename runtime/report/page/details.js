// The side panel: one node, or with none selected, the build as a whole.

const MOST_LISTED = 8;

// The fields of a result that have a place of their own. The rest are listed as facts.
const PLACED = new Set(
  `name materialized status duration_ms duration_us started_us worker rows_affected
   audits expectations warnings log error errors older_version`.split(/\s+/),
);

const SQL_TOKENS = new RegExp(
  String.raw`(?<comment>--.*|/\*[^]*?\*/)|(?<literal>'[^']*'|\b\d+(?:\.\d+)?\b)|(?<quoted>"[^"]*")|` +
    String.raw`\b(?<keyword>all|and|as|between|by|case|cast|cross|desc|distinct|else|end|except|` +
    String.raw`exists|filter|from|full|group|having|in|inner|intersect|is|join|lateral|left|like|` +
    String.raw`limit|not|null|on|or|order|over|partition|right|select|then|union|using|values|` +
    String.raw`when|where|with)\b`,
  "gi",
);

function highlight(sql) {
  const pieces = [];
  let end = 0;
  for (const match of sql.matchAll(SQL_TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    pieces.push(sql.slice(end, match.index), html("span", { class: kind }, match[0]));
    end = match.index + match[0].length;
  }
  return [pieces, sql.slice(end)];
}

const section = (title, items, wrap = (all) => all, look = null) =>
  items?.length > 0 && [html("h3", { class: look }, title), wrap(items)];

const facts = (pairs) =>
  html(
    "dl",
    {},
    pairs
      .filter(([, value]) => value != null && value !== false && value !== "")
      .map(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]),
  );

const table = (look, headings, rows) =>
  html(
    "div",
    { class: `scroller ${look}` },
    html(
      "table",
      {},
      html(
        "tr",
        {},
        headings.map((heading) => html("th", {}, heading)),
      ),
      rows.map((row) =>
        html(
          "tr",
          {},
          row.map((cell) => html("td", {}, cell)),
        ),
      ),
    ),
  );

const links = (nodes) =>
  html(
    "div",
    { class: "links" },
    nodes.map((node) => html("a", { href: addressOf(node) }, dot(node.status), node.name)),
  );

const check = (label, status, verdict) =>
  html("div", { class: "check" }, html("span", {}, label), pill(status, verdict));

function drawError({ message, file, line, column, detail, hint }) {
  return html(
    "div",
    { class: "problem failed" },
    html("strong", {}, message),
    file && html("div", { class: "faint" }, [file, line, column].filter(Boolean).join(":")),
    detail && html("div", {}, detail),
    hint && html("div", {}, faint("Hint: "), hint),
  );
}

function drawAudit({ name, column, outcome, row_count: count, bad_rows: rows }) {
  const verdict = !outcome ? "not run" : outcome === "pass" ? "passed" : plural(count, "bad row");
  const cells = (row) => Object.values(row).map((value) => value ?? faint("NULL"));
  return [
    check([name, column && faint(` ${column}`)], outcome ?? "idle", verdict),
    rows && table("bad-rows", Object.keys(rows[0]), rows.map(cells)),
  ];
}

function drawExpectation({ name, action, failed_rows: count }) {
  const effect = { drop: "dropped", warn: "kept", fail: "failed" }[action];
  if (count === 0) return check(name, "pass", "met");
  return check(
    name,
    { drop: "skipped", warn: "warn", fail: "error" }[action],
    `${plural(count, "row")} ${effect}`,
  );
}

function drawColumns(columns) {
  const typeOf = (column) => [column.type, column.not_null && "not null"].filter(Boolean).join(" ");
  return table(
    "columns",
    ["Name", "Type", "Description"],
    columns.map((column) => [column.name, faint(typeOf(column)), column.description]),
  );
}

function spell(value) {
  if (value === null || typeof value !== "object") return String(value);
  const line = ([key, item]) => (Array.isArray(value) ? spell(item) : `${key} ${spell(item)}`);
  return Object.entries(value).map(line).join("\n");
}

function reportedFacts(result) {
  const label = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
  return Object.entries(result)
    .filter(([key]) => !PLACED.has(key))
    .map(([key, value]) => [label(key), spell(value)]);
}

function describeNode(node) {
  const result = node.result ?? {};
  const severity = (audit) => ["error", "warn"].indexOf(audit.outcome) >>> 0;
  const audits = [...(result.audits ?? node.audits)].sort((a, b) => severity(a) - severity(b));
  return [
    html(
      "div",
      { class: "title" },
      html("h2", {}, node.name),
      pill(node.status, STATUS_WORDS[node.status]),
    ),
    node.description && html("p", { class: "description" }, node.description),
    (result.errors ?? (result.error ? [result.error] : [])).map(drawError),
    result.warnings?.map((warning) => html("div", { class: "problem warned" }, warning)),
    result.older_version &&
      html(
        "div",
        { class: "problem warned" },
        "The table holds rows of an older version, until it is rebuilt.",
      ),
    facts([
      ["Kind", node.materialized],
      ["Relation", node.relation],
      ["File", node.file],
      ["Tags", node.tags.join(", ")],
      ["Time", node.ran && duration(node.time)],
      ["Rows written", result.rows_affected?.toLocaleString("en")],
      ...reportedFacts(result),
    ]),
    section("Audits", audits.map(drawAudit)),
    section("Expectations", result.expectations?.map(drawExpectation)),
    section("Upstream", node.parents, links, "upstream"),
    section("Downstream", node.children, links, "downstream"),
    section(
      node.contract ? "Columns, under contract" : "Declared columns",
      node.columns,
      drawColumns,
    ),
    section("Log", result.log, (lines) => html("pre", { class: "log" }, lines.join("\n"))),
    section("SQL", node.sql?.trim(), (sql) => html("pre", { class: "sql" }, highlight(sql))),
  ];
}

function describeBuild({ run, nodes, critical }) {
  if (!run) {
    return [
      html("h2", {}, "Nothing has run yet"),
      html(
        "p",
        { class: "faint" },
        'Select a model to see its SQL and lineage. After "ingot build", "ingot report" adds timings, audits and errors.',
      ),
    ];
  }
  const timed = (node) =>
    html(
      "a",
      { class: "check", href: addressOf(node) },
      html("span", {}, node.name),
      faint(duration(node.time)),
    );
  const failure = (node) =>
    html(
      "a",
      { class: "problem failed", href: addressOf(node) },
      html("strong", {}, node.name),
      "\n",
      node.result.error?.message,
    );
  const withStatus = (status) => nodes.filter((node) => node.status === status);
  const slowest = nodes.filter((node) => node.ran).sort((a, b) => b.time - a.time);
  const audits = nodes.flatMap((node) => node.result?.audits ?? []);
  const rows = nodes.reduce((sum, node) => sum + (node.result?.rows_affected ?? 0), 0);
  return [
    html("h2", {}, "Last build"),
    facts([
      ["Run", run.run_id],
      ["Time", `${duration(run.duration_ms * 1000)}, with ${plural(run.workers ?? 1, "worker")}`],
      ["Rows written", rows.toLocaleString("en")],
      [
        "Audits",
        audits.length > 0 &&
          `${audits.filter((a) => a.outcome === "pass").length} of ${audits.length} passed`,
      ],
    ]),
    section("Failures", withStatus("failed").map(failure)),
    section("Warnings", withStatus("warned"), links),
    section("Critical path", critical.map(timed)),
    section("Slowest", slowest.slice(0, MOST_LISTED).map(timed)),
  ];
}
