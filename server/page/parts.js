// The pieces that views are made of. Text only ever enters the page as text nodes.

const SVG_TAGS = new Set(["svg", "circle", "text", "line", "svg:a"]);

export function h(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(3).filter((child) => child != null && child !== false));
  return node;
}

const given = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export function route() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view, values: Object.fromEntries(new URLSearchParams(query)) };
}

// The chosen space and corpus carry over from view to view.
export function address(view, values = {}) {
  const { space, corpus } = route().values;
  return `#/${view}?${given({ space, corpus, ...values })}`.replace(/\?$/, "");
}

export async function api(name, values = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${name}?${given(values)}`, { headers });
  const body = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  if (response.ok) return body;
  throw Object.assign(new Error(body.detail), { status: response.status, suggestions: body.suggestions ?? [] });
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const faint = (...children) => h("span", { class: "faint" }, ...children);
export const wordLink = (word, label = word) => h("a", { href: address("word", { word }), dir: "auto" }, label);
export const wordLinks = (words) => words.flatMap((word, place) => [place ? ", " : "", wordLink(word)]);

// Running text in which every word is a link, without making each a stop for the Tab key.
export const linkedText = (text) =>
  text.split(/([\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)*)/u).map((piece, place) =>
    place % 2 ? h("a", { href: address("word", { word: piece }), tabindex: -1, class: "quiet" }, piece) : piece);

export function problem(error) {
  const message = error.message.replace(/ Near spellings: .*/s, "");
  return [
    h("p", { class: "problem", role: "alert" }, message),
    error.suggestions?.length ? h("p", {}, "Did you mean ", wordLinks(error.suggestions), "?") : null,
  ];
}

// A card that fills itself, so that a slow answer holds up no other.
export function card(title, width, load) {
  const node = h("section", { class: width, "aria-label": title, "aria-busy": true }, h("h2", {}, title));
  load().catch(problem).then((content) => {
    node.append(h("div", {}, content));
    node.setAttribute("aria-busy", false);
  });
  return node;
}

export function bars(rows, label, value, figure) {
  if (!rows.length) return faint("None.");
  const most = Math.max(...rows.map(value));
  return h("ol", { class: "bars" }, rows.map((row) => {
    const item = h("li", {}, h("span", {}, label(row)), h("span", { class: "figure" }, figure(row)));
    item.style.setProperty("--share", percent(Math.max(0, value(row) / most) || 0));
    return item;
  }));
}

export const scored = (rows) => bars(rows, (row) => wordLink(row.word), (row) => row.score, (row) => row.score.toFixed(2));

const WORD_COLUMNS = new Set(["word", "context", "neighbour"]);

function cell(name, value) {
  if (typeof value === "number") return h("td", { class: "number" }, Number.isInteger(value) ? count(value) : value.toFixed(3));
  if (name === "neighbours" && Array.isArray(value)) return h("td", {}, wordLinks(value.map(String)));
  if (typeof value === "string") return h("td", {}, WORD_COLUMNS.has(name) ? wordLink(value) : value);
  return h("td", {}, value === null ? "" : JSON.stringify(value).slice(0, 300));
}

export function table(rows, hidden = []) {
  if (!rows.length) return faint("No rows.");
  const names = Object.keys(rows[0]).filter((name) => !hidden.includes(name));
  const heads = names.map((name) => h("th", { scope: "col", class: typeof rows[0][name] === "number" && "number" }, name));
  const body = rows.map((row) => h("tr", {}, names.map((name) => cell(name, row[name]))));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, body)));
}

// Submitting goes to the view's address, so that every answer can be linked to.
export function form(view, ...fields) {
  const submit = (event) => {
    event.preventDefault();
    location.hash = address(view, Object.fromEntries(new FormData(event.target)));
  };
  return h("form", { class: "ask", submit }, fields);
}

export const select = (name, label, options, chosen, attributes = {}) =>
  h("select", { name, "aria-label": label, ...attributes },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));

// Labels that would collide move up or down to the nearest free line.
export function scatter(points) {
  const [width, height, margin, line] = [innerWidth < 560 ? 340 : 560, 390, 22, 15];
  const scale = (key, size) => {
    const values = points.map((point) => point[key]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return (point) => margin + (high > low ? (point[key] - low) / (high - low) : 0.5) * (size - 2 * margin);
  };
  const [toX, toY] = [scale("x", width), scale("y", height)];
  const taken = [];
  const marks = points.map((point, place) => {
    const [x, y, length] = [toX(point), toY(point), 7.4 * point.word.length + 14];
    const leftward = x + length > width;
    const [from, to] = leftward ? [x - length, x + 4] : [x - 4, x + length];
    const free = (at) => at > 8 && at < height - 4 && taken.every((box) => box.to < from || box.from > to || Math.abs(box.at - at) >= line);
    const steps = Array.from({ length: 80 }, (_, step) => y + Math.ceil(step / 2) * 4 * (step % 2 ? 1 : -1));
    const at = steps.find(free) ?? y;
    taken.push({ from, to, at });
    const side = leftward ? -1 : 1;
    return h("svg:a", { href: address("word", { word: point.word }), class: !place && "centre", tabindex: -1 },
      Math.abs(at - y) > 6 && h("line", { x1: x, y1: y, x2: x + 7 * side, y2: at }),
      h("circle", { cx: x, cy: y, r: place ? 3.2 : 5 }),
      h("text", { x: x + 8 * side, y: at + 4, "text-anchor": leftward ? "end" : "start" }, point.word));
  });
  return h("svg", { class: "map", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Map of the neighbours" }, marks);
}
