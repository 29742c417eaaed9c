// One function a view. Each takes the values in the address and the index's status.

import {
  address, api, bars, card, count, counted, faint, form, h, linkedText, percent, problem, scatter, scored, select,
  table, wordLink, wordLinks,
} from "./parts.js";

const cards = (...children) => h("div", { class: "cards" }, children);
const field = (name, label, value) =>
  h("input", { name, value, "aria-label": label, placeholder: label, required: true, autocapitalize: "off" });

function senses(rows, word) {
  return h("div", { class: "entries" }, rows.map((row) => h("div", {},
    h("h3", {}, wordLink(row.sense), " ", faint(`${percent(row.share)} of ${word}`)),
    h("p", {}, wordLinks(row.words.slice(0, 8))),
    row.examples.slice(0, 2).map((line) => h("blockquote", { dir: "auto" }, linkedText(line))))));
}

function lines(rows) {
  const body = rows.map((row) => h("tr", {},
    h("td", {}, linkedText(row.left)), h("td", {}, row.word), h("td", {}, linkedText(row.right)),
    h("td", { title: row.path ?? row.corpus }, row.id === `${row.path}#${row.document}` ? `${row.path.split("/").pop()} · ${row.document}` : row.id)));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", { class: "lines" }, h("tbody", {}, body)));
}

function spectrum(rows) {
  if (rows[0].eigenvalue === null) {
    return table(rows.map((row) => ({ component: String(row.component), weight: row.weight, words: row.words.join(" | ") })));
  }
  return [
    bars(rows, (row) => wordLinks(row.words.slice(0, 6)), (row) => row.eigenvalue, (row) => row.eigenvalue.toFixed(3)),
    h("p", { class: "faint" }, `Entropy ${rows[0].entropy.toFixed(2)} bits; ${percent(rows[0].entropy_rank)} of words as frequent have less.`),
  ];
}

const advice = (text, command) => [h("p", { class: "faint" }, text), h("pre", {}, command)];

async function word({ word, space, corpus }, status) {
  const scope = { space, corpus };
  const plain = word.replace(/(.)#\d+$/, "$1");
  const near = api("neighbours", { word, n: 15, ...scope });
  const mapped = api("map", { word, n: 30, ...scope });
  const operators = status.spaces.filter((item) => ["density", "cdt"].includes(item.kind));
  const operator = (operators.find((item) => item.name === space) ?? operators[0])?.name;
  const vectors = operators.some((item) => item.name === space) ? { corpus } : scope;
  const title = h("h1", { dir: "auto" }, word);
  mapped.then(([own]) => own.count && title.append(h("small", {}, counted(own.count, "occurrence"))), () => {});
  const cited = api("concordance", { word, n: 12, width: 55, ...vectors });
  cited.catch(() => {});
  // A word that is nowhere in the text gets one message, not one in every card.
  const unseen = await near.then(() => null, (error) => cited.then(() => null, () => error));
  if (unseen) return [title, h("section", {}, problem(unseen))];
  return [title, cards(
    card("Neighbours", "", async () => scored(await near)),
    card("Map", "half", async () => scatter(await mapped)),
    card("Collocates", "", async () =>
      bars(await api("collocates", { word: plain, n: 15, corpus }), (row) => wordLink(row.word), (row) => row.score, (row) => `${count(row.count)}×`)),
    card("Senses", "whole", async () => senses(await api("senses", { word: plain, ...vectors }), plain)),
    card("Concordance", "whole", async () => lines(await cited)),
    card("Density spectrum", "half", async () => operator
      ? spectrum(await api("density", { word: plain, n: 8, space: operator, corpus }))
      : advice("A density space shows how widely a word’s uses spread.", "lexspace space add density --kind density")),
    card("Across corpora", "half", async () => status.corpora.length > 1
      ? table(await api("compare", { word: plain, n: 6, space: vectors.space }), ["group", "baseline", "p"])
      : advice("With a second corpus, this shows how each uses the word.", "lexspace ingest FOLDER --corpus NAME")),
  )];
}

function analogy({ a, b, c, space, corpus }) {
  const solve = async () => {
    const rows = await api("analogy", { a, b, c, space, corpus });
    const sentence = [wordLink(a), " is to ", wordLink(b), " as ", wordLink(c), " is to ", h("strong", {}, wordLink(rows[0]?.word ?? "?"))];
    return [h("p", { class: "sentence" }, sentence), scored(rows)];
  };
  return [
    h("h1", {}, "Analogy"),
    form("analogy", field("a", "first word", a), "is to", field("b", "second word", b), "as", field("c", "third word", c), "is to", h("button", {}, "What?")),
    a && b && c && cards(card("Answers", "half", solve)),
  ];
}

function documents({ text, space, corpus }) {
  const search = async () => h("div", { class: "entries stacked" }, (await api("documents", { text, space, corpus })).map((row) => h("div", {},
    h("h3", {}, row.path ?? row.id, " ", faint(`${row.path ? `document ${row.document} · ` : ""}${row.corpus} · ${row.score.toFixed(2)}`)),
    h("blockquote", { dir: "auto" }, linkedText(row.preview), " …"))));
  return [
    h("h1", {}, "Documents"),
    form("documents", field("text", "What should they be about?", text), h("button", {}, "Search")),
    text && cards(card("Closest in meaning", "whole", search)),
  ];
}

function corpora({ corpus_a, corpus_b, space }, status) {
  const names = status.corpora.map(({ name }) => [name, name]);
  if (names.length < 2) {
    return [h("h1", {}, "Corpora"), h("section", {}, advice("Comparing needs two corpora. Add another:", "lexspace ingest FOLDER --corpus NAME"))];
  }
  const pair = { corpus_a: corpus_a ?? names[0][0], corpus_b: corpus_b ?? names[1][0] };
  return [
    h("h1", {}, "Corpora"),
    form("corpora", select("corpus_a", "First corpus", names, pair.corpus_a), "against", select("corpus_b", "Second corpus", names, pair.corpus_b), h("button", {}, "Compare")),
    cards(
      card("Used more in the first", "half", async () => table(await api("keywords", pair), ["p", "low", "high"])),
      card("Used differently", "half", async () => table(await api("shifts", { ...pair, space }), ["p"])),
    ),
  ];
}

function sql({ query }) {
  const keydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const box = h("textarea", { name: "query", rows: 4, "aria-label": "SQL", spellcheck: "false", required: true, keydown },
    query ?? "SELECT word, count FROM words ORDER BY count DESC LIMIT 20");
  const views = "Ctrl+Enter runs it. Views: files, documents, passages, tokens, words, corpus_words, cooccurrences, arcs, vectors, index_vectors.";
  return [
    h("h1", {}, "SQL"),
    form("sql", box, h("button", {}, "Run"), faint(views)),
    query && cards(card("Result", "whole", async () => table(await api("sql", { query })))),
  ];
}

function overview(_, status) {
  const changed = Object.entries(status.last_change).filter(([, value]) => value);
  return [h("h1", {}, "Status", h("small", {}, `${counted(status.words, "distinct word")} · window ${status.window}`)), cards(
    card("Corpora", "half", async () => table(status.corpora)),
    card("Spaces", "half", async () => table(status.spaces)),
    card("Last change", "whole", async () => changed.length ? table([Object.fromEntries(changed)]) : faint("None.")),
    card("Files that need a look", "whole", async () => status.problems.length ? table(status.problems) : faint("None.")),
  )];
}

function home(_, status) {
  return [h("h1", {}, "What does a word mean in your text?"), cards(
    card("Start with a word", "half", async () => [
      h("p", {}, "Type one above to see its neighbours, its senses and the lines behind them. Every word is a link."),
      h("p", {}, "Or solve an ", h("a", { href: address("analogy") }, "analogy"), ", search the ",
        h("a", { href: address("documents") }, "documents"), ", or read the counts in ", h("a", { href: address("sql") }, "SQL"), "."),
    ]),
    card("In this index", "half", async () => table(status.corpora.length ? status.corpora : status.spaces)),
  )];
}

export function empty() {
  return [h("h1", {}, "The index is empty"), h("section", {},
    advice("Add a folder of text. This page will notice by itself.", "lexspace ingest FOLDER"),
    advice("Or serve with a watched folder, and drop files into it.", "lexspace serve --watch FOLDER"))];
}

export function locked(retry) {
  const submit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", new FormData(event.target).get("token"));
    retry();
  };
  return [h("h1", {}, "This server needs its token"), h("form", { class: "ask", submit },
    h("input", { name: "token", type: "password", "aria-label": "Token", required: true }), h("button", {}, "Open"))];
}

export const views = new Map(Object.entries({ "": home, word, analogy, documents, corpora, sql, status: overview }));
