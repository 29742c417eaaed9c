"""Documents, senses, shifts and density operators against their test sets. These need an English corpus."""

import random

import numpy as np
from corpora import write_tokens
from measure import copied, discard, heading, lexspace, megabytes, row, span
from scipy import stats

from lexspace import Index


def documents(bench):
    heading("Lee documents", "Weighting", "Pearson")
    with Index(bench.index) as index:
        for weighting in ("tfidf", "sif", "tf", "binary"):
            files = bench.data / "documents" / "lee.cor", bench.data / "documents" / "similarities0-1.txt"
            row(weighting, index.evaluate_documents(*files, weighting=weighting, encoding="latin-1")[0].pearson)


def unrelated_pairs(bench, count):
    """Words drawn at random from WordSim353's nouns, of middling frequency, paired where their cosine is low."""
    nouns = {
        word.lower() for line in (bench.data / "similarity" / "wordsim353.txt").open() for word in line.split()[:2]
    }
    with Index(bench.index) as index:
        words = sorted(nouns & {item.word for item in index.sql("FROM words WHERE count BETWEEN 200 AND 3000")})
        random.Random(0).shuffle(words)
        return [pair for pair in zip(words[::2], words[1::2], strict=False) if index.similarity(*pair)[0].score < 0.1][
            :count
        ]


def _merged_words(bench, index):
    """Each pair's occurrences under one made-up word, labelled with the word that stood there."""
    pairs, lines = unrelated_pairs(bench, 20), {}
    names = {word: f"merged{number}" for number, pair in enumerate(pairs) for word in pair}
    for words in map(str.split, bench.tokens.open()):
        merged = [names.get(word, word) for word in words]
        for at in (place for place, word in enumerate(words) if word in names):
            context = " ".join(merged[max(0, at - 20) : at]), merged[at], " ".join(merged[at + 1 : at + 21])
            lines.setdefault(merged[at], []).append("\t".join([words[at], *context]))
    file, found = bench.work / "merged.tsv", []
    for own in lines.values():
        file.write_text("\n".join(own))
        chosen, given = (index.evaluate_senses(file, k=k)[0] for k in (None, 2))
        found.append([chosen.purity, chosen.f, given.f])
    return np.mean(found, axis=0)


def senses(bench):
    files = {word: bench.data / "senses" / f"{word}.tsv" for word in ("line", "hard", "serve")}
    contexts, path = bench.work / "contexts.txt", bench.work / "senses.duckdb"
    contexts.write_text("".join(line.partition("\t")[2] for file in files.values() for line in file.open()))
    with copied(bench.index) as copy, Index(copy) as index:
        index.ingest(contexts, unit="line")
        heading("Senses: adjusted Rand index / F", "Method", *files, "Mean index")
        for method in ("vectors", "pb1", "pb2", "pb3", "sc1", "sc2", "sc3"):
            found = [index.evaluate_senses(file, method=method)[0] for file in files.values()]
            row(method, *(f"{item.ari:.2f} / {item.f:.2f}" for item in found), np.mean([item.ari for item in found]))
        row("majority baseline", *(f"0 / {item.baseline:.2f}" for item in found), 0)
    swaps = {word: f"merged{number}" for number, pair in enumerate(unrelated_pairs(bench, 20)) for word in pair}
    with Index(path) as index:
        index.ingest(write_tokens(bench.corpus, contexts, swaps), unit="line")
        purity, matched, given = _merged_words(bench, index)
    print(f"\n20 merged pairs, purity {purity:.1%}; one to one {matched:.1%}, and {given:.1%} with `-k 2`.")
    print(f"`query senses the` in a new process: {span(lexspace(path, 'query', 'senses', 'the').seconds)}.")
    discard(path)


def shifts(bench):
    swaps = {a: b for pair in unrelated_pairs(bench, 5) for a, b in (pair, pair[::-1])}
    with copied(bench.index) as index:
        lexspace(
            index,
            "ingest",
            write_tokens(bench.second, bench.work / "swapped.txt", swaps),
            "--unit",
            "line",
            "--corpus",
            "swapped",
        )
        done = lexspace(index, "query", "shifts", "default", "swapped")
    found = sum(item["word"] in swaps for item in done.rows())
    print(f"\n{found} of 10 swapped words are in the top 20 shifts ({span(done.seconds)}).")


def _entropy_correlation(index, data, least):
    """Spearman's correlation of entropy with WordNet's number of senses, with frequency partialled out."""
    known = dict(line.split() for line in (data / "senses" / "wordnet-sense-counts.tsv").open())
    rows = index.sql(
        f"SELECT t.word, measures[1] AS entropy, count "
        f"FROM store_factor f JOIN store_total t ON t.id = f.word WHERE count >= {least}"
    )
    table = stats.spearmanr([(item.entropy, int(known[item.word]), item.count) for item in rows if item.word in known])[
        0
    ]
    return (table[0, 1] - table[0, 2] * table[1, 2]) / np.sqrt((1 - table[0, 2] ** 2) * (1 - table[1, 2] ** 2))


def density(bench):
    heading("Density operators", "Space", "WS353", "MEN", "Notes")
    pairs = [bench.data / "similarity" / name for name in ("wordsim353.txt", "men.txt")]
    with copied(bench.index) as path, Index(path) as index:
        index.space_add("density", "density")
        found = "; ".join(
            f"{_entropy_correlation(index, bench.data, least):.3f} from {least}" for least in (5, 20, 100)
        )
        row(
            "density",
            *(index.evaluate_similarity(file, space="density")[0].spearman for file in pairs),
            f"entropy: {found} occurrences",
        )
    path = bench.work / "parsed.duckdb"
    ingested = lexspace(path, "ingest", bench.data / "parsed")
    for name, options, metric in (
        ("cdt, defaults", [], "cosine"),
        ("cdt, CDT's settings, inner product", ["--space-file", bench.data / "cdt" / "space.txt"], "inner"),
        ("cdt, CDT's settings, cosine", ["--space-file", bench.data / "cdt" / "space.txt"], "cosine"),
    ):
        runs = [ingested, lexspace(path, "space", "add", name, "--kind", "cdt", *options)]
        runs += [lexspace(path, "evaluate", "similarity", file, "--space", name, "--metric", metric) for file in pairs]
        note = f"files to WS353: {' + '.join(span(run.seconds) for run in runs[:3])}"
        note += f", peak {megabytes(max(run.peak for run in runs[:3]))}"
        row(name, *(run.rows()[0]["spearman"] for run in runs[2:]), note)
    discard(path)
