// The last five minutes of /metrics, from when this page is first opened.
import { call } from "./client.js";
import { card, html, pause, problemNote, svg, table } from "./dom.js";
import { TASKS } from "./result.js";

const STEP_MS = 2000;
const SPAN_MS = 300000;
const [WIDTH, HEIGHT, LEFT, EDGE] = [520, 170, 44, 18];
const QUEUES = [...TASKS, "read", "write", "files"];

let scrapes = [];
let page = null;

function parse(text) {
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return new Map(
    lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.slice(line.lastIndexOf(" ")))]),
  );
}

// Of a counter between two scrapes. NaN across a restart.
function growth(before, now, name) {
  const change = (now.values.get(name) ?? 0) - (before?.values.get(name) ?? 0);
  return before && change >= 0 ? change : NaN;
}

const answered = (part, task) => `perceptd_request_duration_seconds_${part}{task="${task}"}`;
const MEMORY = {
  resident: "process_resident_memory_bytes",
  requests: "perceptd_budget_used_bytes",
  history: "perceptd_history_bytes",
};
const CHARTS = [
  ["Waiting requests", QUEUES, (_, now, queue) => now.values.get(`perceptd_queue_depth{lane="${queue}"}`)],
  [
    "Mean latency, ms",
    TASKS,
    (before, now, task) =>
      (1000 * growth(before, now, answered("sum", task))) / growth(before, now, answered("count", task)),
  ],
  [
    "Answers a second",
    TASKS,
    (before, now, task) => (1000 * growth(before, now, answered("count", task))) / (now.time - before?.time),
  ],
  ["Memory, MiB", Object.keys(MEMORY), (_, now, kind) => now.values.get(MEMORY[kind]) / 2 ** 20],
];

function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((factor) => factor * unit >= value);
}

// A gap in the values breaks the line, and a lone value is a dot.
function strokes(points, top) {
  const span = Math.max(scrapes.at(-1).time - scrapes[0].time, SPAN_MS / 10);
  const x = (time) => WIDTH - 4 - ((scrapes.at(-1).time - time) / span) * (WIDTH - LEFT - 4);
  const y = (value) => HEIGHT - EDGE - (value / top) * (HEIGHT - 2 * EDGE);
  const places = points.map(([time, value]) => (Number.isFinite(value) ? `${x(time)},${y(value)} `.repeat(2) : "|"));
  return places.join("").split("|").filter(Boolean).map((run) => svg("polyline", { points: run }));
}

function chart([title, names, valueOf]) {
  const series = names.map((name, index) => ({
    name,
    index,
    points: scrapes.map((now, i) => [now.time, valueOf(scrapes[i - 1], now, name)]),
  }));
  const active = series.filter(({ points }) => points.some(([, value]) => value > 0));
  const top = roundedUp(
    Math.max(2, ...active.flatMap(({ points }) => points.map(([, value]) => value).filter(Number.isFinite))),
  );
  const grid = [0, 0.5, 1].map((share) => {
    const y = HEIGHT - EDGE - share * (HEIGHT - 2 * EDGE);
    return [
      svg("line", { x1: LEFT, x2: WIDTH, y1: y, y2: y }),
      svg("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, String(share * top)),
    ];
  });
  const seconds = Math.round(Math.max(scrapes.at(-1).time - scrapes[0].time, SPAN_MS / 10) / 1000);
  const times = [
    svg("text", { x: LEFT, y: HEIGHT - 2 }, `${seconds} s ago`),
    svg("text", { x: WIDTH, y: HEIGHT - 2, "text-anchor": "end" }, "now"),
  ];
  const lines = active.map(({ index, points }) => svg("g", { class: `series-${index}` }, strokes(points, top)));
  const legend = active.map(({ name, index, points }) => {
    const last = points.map(([, value]) => value).findLast(Number.isFinite);
    return html("span", {}, html("span", { class: `series-${index}` }, "■ "), `${name} ${Number(last.toPrecision(3))}`);
  });
  return card(
    title,
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title }, grid, times, lines),
    html("div", { class: "row" }, legend.length ? legend : html("small", {}, "None in this time.")),
  );
}

function totals({ values }) {
  const matches = (pattern) =>
    [...values].map(([name, value]) => [name.match(pattern), value]).filter(([match]) => match);
  const stages = matches(/^perceptd_stage_duration_seconds_sum\{task="(.+)",stage="(.+)"\}/);
  const rows = TASKS.filter((task) => values.has(answered("count", task))).map((task) => {
    const mean = ([[name, , stage], sum]) =>
      `${stage} ${((1000 * sum) / values.get(name.replace("_sum", "_count"))).toFixed(1)}`;
    return [
      task,
      values.get(answered("count", task)),
      stages.filter(([match]) => match[1] === task).map(mean).join(" · "),
    ];
  });
  const refusals = matches(/^perceptd_refusals_total\{code="(.+)"\}/).filter(([, count]) => count > 0);
  return [
    card("Since the daemon started", table(["task", "answers", "mean ms by stage"], rows)),
    card("Refusals", table(["code", "count"], refusals.map(([match, count]) => [match[1], count]))),
  ];
}

async function poll() {
  for (;;) {
    try {
      const scrape = { values: parse(await (await call("/metrics")).text()), time: performance.now() };
      scrapes = [...scrapes.filter(({ time }) => scrape.time - time < SPAN_MS), scrape];
      page.replaceChildren(...CHARTS.map(chart), ...totals(scrape));
    } catch (error) {
      page.replaceChildren(problemNote(error));
    }
    await pause(STEP_MS);
  }
}

export function chartsPage() {
  if (!page) {
    page = html("div", { class: "halves" });
    poll();
  }
  return page;
}
