import itertools
import math
import random
from collections import Counter, defaultdict

import pytest
from support import conll, write

from lexspace import Index, InputError

MODES = {"subj": ["nsubj", "agent"], "obj": ["dobj"], "subj-1": ["nsubj-1"], "rest-1": ["dobj-1", "amod-1"]}


def project(folder, modes, size, stoplist=""):
    write(folder / "stop.txt", stoplist)
    parts = [f'<space>\n<hyperparameters>\ndimensionality="{size}"\nstoplistfile="stop.txt"\n</hyperparameters>']
    for number, (name, labels) in enumerate(modes.items(), 1):
        parts += [
            f'<mode index="{number}" name="{name}">',
            "<deprelations>",
            *labels,
            "</deprelations>",
            "</mode>",
        ]
    return write(folder / "space.txt", "\n".join([*parts, "</space>"]))


def clause(subject, verb, thing=None):
    return [(subject, 2, "nsubj"), (verb, 0, "root"), *([(thing, 2, "dobj")] if thing else [])]


def test_the_worked_example(index, corpus, tmp_path):
    documents = [
        [clause("dog", "chase", "ball"), clause("cat", "chase", "mouse")],
        [clause("dog", "chase"), clause("dog", "catch", "ball")],
        [clause("cat", "catch", "ball")],
    ]
    index.ingest(write(corpus / "a", conll(documents)))
    index.space_add("cdt", "cdt", space_file=project(tmp_path, {"subj": ["nsubj"], "obj": ["dobj"]}, 2))
    asked = [
        ("chase", "catch", "inner"),
        ("chase", "chase", "inner"),
        ("catch", "catch", "inner"),
        ("Chase", "catch", None),
    ]
    scores = [index.similarity(a, b, metric=metric, space="cdt")[0].score for a, b, metric in asked]
    assert scores == pytest.approx([0.240948, 0.665852, 0.500053, 0.417567], abs=1e-6)
    rows = index.density("chase")
    assert (rows[0].words, rows[0].weight) == (
        ["subj:cat obj:mouse"] * 2,
        pytest.approx(10.052680 / 28.765535, abs=1e-6),
    )
    traces = {word: share for row in rows if row.shares for word, share in zip(row.words, row.shares, strict=True)}
    assert traces == pytest.approx({"dog": 0.650530, "cat": 0.349470, "ball": 0.480571, "mouse": 0.519429}, abs=1e-6)
    assert [row.word for row in index.neighbours("chase", space="cdt")] == ["catch"]
    for refused in (
        lambda: index.analogy("dog", "cat", "ball", space="cdt"),
        lambda: index.documents("dog", space="cdt"),
    ):
        with pytest.raises(InputError, match="cdt space"):
            refused()


class Naive:
    """The model by plain loops."""

    def __init__(self, documents, size, stoplist, delta, entries):
        self.size, self.delta, self.entries = size, delta, entries
        self.uses = defaultdict(list)
        by_label = defaultdict(Counter)
        for number, sentences in enumerate(documents):
            for sentence in sentences:
                for place, (word, head, relation) in enumerate(sentence, 1):
                    arcs = [(label.partition(":")[0], other) for other, above, label in sentence if above == place]
                    arcs += [(relation.partition(":")[0] + "-1", sentence[head - 1][0])] if head else []
                    self.uses[word].append((number, arcs))
                    for label, other in arcs:
                        by_label[label][other] += 1
        self.totals = [sum((by_label[label] for label in labels), Counter()) for labels in MODES.values()]
        self.contexts = []
        for labels in MODES.values():
            ranked = [
                sorted(by_label[label], key=lambda word: (by_label[label][word], word), reverse=True)
                for label in labels
            ]
            offers = [word for turn in itertools.zip_longest(*ranked) for word in turn if word and word not in stoplist]
            self.contexts.append([None, *list(dict.fromkeys(offers))[:size]])

    def overlap(self, s, t):
        pairs = list(zip(s, t, strict=True))
        return (
            0
            if any(a and b and a != b for a, b in pairs)
            else self.size ** (-sum(bool(a) != bool(b) for a, b in pairs) / 2)
        )

    def operator(self, word):
        kets, joint = defaultdict(Counter), Counter()
        for document, arcs in self.uses[word]:
            modes = zip(MODES.values(), self.contexts, strict=True)
            choices = [
                [known.index(other) for label, other in arcs if label in labels and other in known]
                for labels, known in modes
            ]
            if any(choices):
                kets[document].update(itertools.product(*(choice or [0] for choice in choices)))
        for ket in kets.values():
            joint.update({(s, t): ket[s] * ket[t] for s in ket for t in ket})
        weights = {}
        for (s, t), count in joint.items():
            rarities = [
                math.log(self.totals[m].total() / self.totals[m][self.contexts[m][x]])
                for e in (s, t)
                for m, x in enumerate(e)
                if x
            ]
            weights[s, t] = max(0, self.delta + math.log(count / len(self.uses[word])) + sum(rarities) / len(rarities))
        kept = sorted(weights, key=lambda pair: (round(weights[pair], 10), pair))[-self.entries :]
        trace = sum(weights[pair] * self.overlap(*pair) for pair in kept)
        return {pair: weights[pair] / trace for pair in kept} if trace else {}

    def inner(self, a, b):
        first, second = self.operator(a).items(), self.operator(b).items()
        return sum(x * y * self.overlap(s, u) * self.overlap(t, v) for (s, t), x in first for (u, v), y in second)


def random_documents(seed, count):
    chance = random.Random(seed)

    def sentence():
        relations = ["nsubj", "nsubj:pass", "agent", "dobj", "amod", "punct"]
        return [
            (chance.choice("abcdefg"), chance.randrange(1, n + 1) if n else 0, chance.choice(relations))
            for n in range(chance.randrange(1, 7))
        ]

    return [[sentence() for _ in range(chance.randrange(1, 4))] for _ in range(count)]


@pytest.mark.parametrize(("seed", "size", "delta", "entries"), [(0, 3, 10, 1000), (1, 4, 10, 7), (2, 9, 1, 25)])
def test_random_corpora_equal_a_naive_model_after_changes_and_a_refit(tmp_path, seed, size, delta, entries):
    documents, index = random_documents(seed, 14), Index("cdt.duckdb")
    index.ingest(
        [
            write(tmp_path / "passing", conll(random_documents(99, 9))),
            write(tmp_path / "a", conll(documents[:6])),
        ]
    )
    index.space_add("cdt", "cdt", space_file=project(tmp_path, MODES, size, "c\n"), delta=delta, entries=entries)
    index.ingest(write(tmp_path / "b", conll(documents[6:])))
    index.remove(tmp_path / "passing")
    index.space_refit("cdt")
    naive = Naive(documents, size, {"c"}, delta, entries)
    for a, b in ("aa", "ab", "cd", "ef", "gb"):
        assert index.similarity(a, b, metric="inner", space="cdt")[0].score == pytest.approx(
            naive.inner(a, b), abs=1e-9
        )


def test_it_needs_parsed_text(index, corpus):
    index.ingest(write(corpus / "a", "plain text"))
    with pytest.raises(InputError, match="parsed text"):
        index.space_add("cdt", "cdt")
    assert [space.name for space in index.space_list()] == ["semantic"]
