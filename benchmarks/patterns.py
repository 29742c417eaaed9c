"""Patterns and groups in an open index, beside tantivy where it does the same job."""

import statistics

import tantivy
from corpora import files_in, lines_of
from measure import cache_of, copied, discard, heading, lexspace, megabytes, row, span, typical

from lexspace import Index

_PHRASES = 60


def _middling(index, size):
    """Phrases seen 50 to 5,000 times, from the first documents."""
    found = index.ngrams(3_000, size=size, where="document <= 3")
    counts = {item.word: index.frequency(item.word)[0].count for item in found[::10] if item.word.isascii()}
    return [phrase for phrase, count in counts.items() if 50 <= count <= 5_000 and "'" not in phrase][:_PHRASES]


def _median(ask, items):
    ask(items[0])
    return statistics.median(typical(lambda: ask(item), 1) for item in items)


def _tantivy_count(bench, phrases):
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text")
    peer = tantivy.Index(schema := builder.build())
    writer = peer.writer(1_000_000_000, 1)
    for file in files_in(bench.corpus):
        for line in lines_of(file):
            writer.add_document(tantivy.Document(text=line))
    writer.commit()
    writer.wait_merging_threads()
    peer.reload()
    searcher = peer.searcher()
    return _median(lambda text: searcher.search(tantivy.Query.phrase_query(schema, "text", text.split()), 1), phrases)


def patterns(bench):
    heading("Patterns in an open index", "Job", "Time", "Notes")
    with Index(bench.index) as index:
        phrases, last = _middling(index, 2), index.sql("SELECT max(document) AS n FROM documents")[0].n
        words = [
            item.word for item in index.sql("FROM words WHERE count BETWEEN 500 AND 5000 ORDER BY hash(word) LIMIT 30")
        ]
        by = f"document:{-(-(last + 1) // 25)}"
        ours, theirs = _median(index.frequency, phrases), _tantivy_count(bench, phrases) if bench.is_small else None
        row("A phrase's count", span(ours), f"tantivy {span(theirs)}; {ours / theirs:.1f}x its time" if theirs else "")
        row("20 lines of a phrase", span(_median(index.concordance, phrases)), "")
        row("20 lines of a prefix", span(_median(index.concordance, [f"{word[:5]}*" for word in words])), "")
        groups = f"{len(index.frequency(words[0], by=by))} groups"
        row("A trend", span(_median(lambda word: index.frequency(word, by=by), words)), groups)
        row("A phrase's neighbours", span(_median(index.neighbours, phrases)), "")
        row("`compare`", span(_median(lambda word: index.compare(word, by=by), words[:9])), groups)
        halves = {"corpus_a": "true", "corpus_b": "false", "by": "hash(id) % 2 = 0"}
        for ask in (index.keywords, index.shifts):
            seconds = typical(lambda: ask(**halves), 1)
            row(f"`{ask.__name__}` of two random halves", span(seconds), ask(**halves).notes[0])
        row("The frequency list, first time", span(typical(index.frequency, 1)), "")
        row("`ngrams --size 3`", span(typical(lambda: index.ngrams(size=3), 1)), "")


def phrases(bench):
    heading("Phrases", "Job", "Value")
    with Index(bench.index) as index:
        row("`space add --phrases`", span(typical(lambda: index.space_add("phrases", phrases=True), 1)))
        row("Its first query", span(typical(lambda: index.neighbours("chicago", space="phrases"), 1)))
        row("Near *chicago*", ", ".join(item.word for item in index.neighbours("chicago", space="phrases")))
        index.space_drop("phrases")
    with copied(bench.index) as path, Index(path) as index:
        index.space_add("plain", spelling=0)
        chosen = [item.word for item in index.ngrams(400, min_count=100, sort="score")[::20]]
        for phrase in chosen:
            lines = index.concordance(phrase, 0, width=300)
            index.add([f"{line.left} {phrase.replace(' ', '_')} {line.right}" for line in lines])
        cosines = [index.similarity(phrase, phrase.replace(" ", "_"), space="plain")[0].score for phrase in chosen]
        row("Cosine with it as one word: mean; least", f"{statistics.mean(cosines):.3f}; {min(cosines):.3f}")


def small_corpora(bench):
    heading("2,000 small corpora", "Job", "Time", "Cache before", "After")
    texts, path = [line for file in files_in(bench.corpus)[:40] for line in lines_of(file)], bench.work / "small.duckdb"
    for number in range(2_000):
        (folder := bench.work / "small" / str(number)).mkdir(parents=True)
        (folder / "a.txt").write_text(texts[number % len(texts)][number // len(texts) * 3_000 :][:3_000])
    lexspace(path, "ingest", bench.work / "small", "--corpus-per-folder")

    def cache():
        files = list(cache_of(path).iterdir())
        return f"{megabytes(sum(file.stat().st_size for file in files))} in {len(files)} files"

    before = cache()
    row("`query compare the`", span(lexspace(path, "query", "compare", "the").seconds), before, cache())
    discard(path)
