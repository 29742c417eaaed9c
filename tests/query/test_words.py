import numpy as np
import pytest
from scipy import stats
from support import cosine, data, topical, vectors, write

from lexspace import Index, InputError, NotFoundError, UnknownWordError, UsageError

PLAIN = {
    "cosine": cosine,
    "euclidean": lambda a, b: 1 / (1 + np.linalg.norm(a - b)),
    "manhattan": lambda a, b: 1 / (1 + np.abs(a - b).sum()),
    "pearson": lambda a, b: stats.pearsonr(a, b)[0],
    "spearman": lambda a, b: stats.spearmanr(a, b)[0],
    "jaccard": lambda a, b: (
        len(set(np.flatnonzero(a)) & set(np.flatnonzero(b))) / len(set(np.flatnonzero(a)) | set(np.flatnonzero(b)))
    ),
    "tanimoto": lambda a, b: a @ b / (a @ a + b @ b - a @ b),
}


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Many imported vectors of mixed lengths, so close together that rounding them would reorder neighbours."""
    folder, random = tmp_path_factory.mktemp("crowd"), np.random.default_rng(0)
    matrix = (0.15 * random.standard_normal((3000, 40)) + 1) * random.uniform(0.5, 2, (3000, 1))
    write(folder / "v.txt", "".join(f"w{n} {' '.join(map(str, row))}\n" for n, row in enumerate(matrix)))
    index = Index(folder / "i.duckdb")
    index.import_vectors(folder / "v.txt", "v")
    return index, matrix


def test_the_quick_scan_equals_a_full_one(crowd):
    index, matrix = crowd
    for word in range(0, 3000, 300):
        scores = np.array([cosine(row, matrix[word]) for row in matrix])
        assert [row.word for row in index.neighbours(f"w{word}")] == [f"w{n}" for n in np.argsort(-scores)[1:11]]


@pytest.mark.parametrize("metric", PLAIN)
def test_metrics_follow_their_definitions(topics, metric):
    known = vectors(topics.path, "random")
    expected = sorted(
        (PLAIN[metric](known["wave"], vector) for word, vector in known.items() if word != "wave"),
        reverse=True,
    )
    assert [row.score for row in topics.neighbours("Wave", metric=metric, space="random")] == pytest.approx(
        expected[:10], abs=1e-5
    )
    assert topics.similarity("wave", "loan", metric=metric, space="random")[0].score == pytest.approx(
        PLAIN[metric](known["wave"], known["loan"])
    )


@pytest.mark.parametrize("normalise", [True, False])
@pytest.mark.parametrize("metric", [None, "cosine", "euclidean", "manhattan", "average"])
def test_analogies_equal_a_plain_search(crowd, tmp_path, metric, normalise):
    index, matrix = crowd
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    space, questions = units if normalise else matrix, []
    for a, b, c in np.arange(24).reshape(8, 3):
        target, near = space[b] - space[a] + space[c], (units @ units[[a, b, c]].T + 1) / 2
        squared, blocks = np.square(space - target).sum(axis=1), np.abs(space - target).sum(axis=1)
        cosines = units @ target / np.linalg.norm(target)
        average = -(squared + blocks + 1 - (space @ target if normalise else cosines))
        scores = {
            None: near[:, 1] * near[:, 2] / (near[:, 0] + 0.001),
            "cosine": cosines,
            "euclidean": -squared,
            "manhattan": -blocks,
            "average": average,
        }[metric]
        scores[[a, b, c]] = -np.inf
        questions.append([f"w{n}" for n in (a, b, c, scores.argmax())])
    options = {"method": "add" if metric else "mul", "metric": metric, "normalise": normalise}
    assert [index.analogy(*question[:3], **options)[0].word for question in questions] == [
        question[3] for question in questions
    ]
    file = write(tmp_path / "q.txt", "\n".join(map(" ".join, questions)))
    assert index.evaluate_analogy(file, **options)[-1].correct == 8


def test_analogy_scores_by_section_with_answers(index, tmp_path):
    index.import_vectors(
        write(tmp_path / "v", "man 1 0 0\nKing 1 0 1\nwoman 0 1 0\nWOMAN 0 1 1\nqueen 0 1 0.9\nrare 1 1 0\n"),
        "v",
    )
    write(tmp_path / "set" / "royal.txt", "Man king woman queen\r\n\r\nman king woman rare\r\n")
    write(tmp_path / "set" / "unknown.txt", "man king elf queen\n")
    rows = index.evaluate_analogy(tmp_path / "set", answers="answers.txt")
    assert [(row.section, row.correct, row.covered, row.total) for row in rows] == [
        ("royal", 1, 2, 2),
        ("unknown", 0, 0, 1),
        ("total", 1, 2, 3),
    ]
    assert (tmp_path / "answers.txt").read_text().splitlines()[1::3] == [
        "Man king woman queen",
        "man king elf none",
    ]
    assert index.evaluate_analogy(tmp_path / "set", top=5)[-1].covered == 1
    with pytest.raises(UsageError):
        index.analogy("man", "king", "woman", method="mul", metric="manhattan")


def test_the_solvers_published_figures(index):
    index.import_vectors(data("analogy", "vector_model_5_10.txt"), "model")
    for metric, correct in (
        ("cosine", 15_807),
        ("euclidean", 15_807),
        ("manhattan", 15_638),
        ("average", 15_685),
    ):
        total = index.evaluate_analogy(data("analogy", "GoogleTestSet"), metric=metric)[-1]
        assert (total.total, total.correct) == (19_544, pytest.approx(correct, abs=2))


def test_similarity_scores_equal_scipys(topics, tmp_path):
    pairs = [
        ("Wave", "boat", 9),
        ("wave", "loan", 1),
        ("song", "drum", 9),
        ("rose", "tax", 3),
        ("wave", "elf", 5),
    ]
    (row,) = topics.evaluate_similarity(write(tmp_path / "p", "\n".join(f"{a},{b},{score}" for a, b, score in pairs)))
    expected = stats.spearmanr([topics.similarity(a, b)[0].score for a, b, _ in pairs[:4]], [9, 1, 9, 3])[0]
    assert (row.spearman, row.covered, row.total) == (pytest.approx(expected), 4, 5)


def test_unknown_words_are_explained_and_guessed_only_on_request(index, corpus):
    index.ingest(write(corpus / "a", topical(0) + "seldom"), unit="line")
    with pytest.raises(UnknownWordError, match="unseen") as caught:
        index.neighbours("harbours")
    assert caught.value.suggestions[0] == "harbour"
    with pytest.raises(UnknownWordError, match="too rare: it occurs 1 time"):
        index.similarity("wave", "Seldom")
    best = index.neighbours("harbours", guess=True)[0]
    assert (best.word, best.guessed) == ("harbour", True)
    with pytest.raises(UnknownWordError, match="spelling"):
        index.neighbours("qqqq", guess=True)
    with pytest.raises(NotFoundError, match="has: semantic"):
        index.neighbours("wave", space="other")


def test_a_kind_refuses_by_name_what_it_cannot_answer(topics, crowd):
    for word, guess in (("bank#1", False), ("banks", True)):
        with pytest.raises(InputError, match="density space"):
            topics.neighbours(word, guess=guess, space="density")
    with pytest.raises(InputError, match="imported space"):
        crowd[0].density("w1")
    with pytest.raises(NotFoundError, match="holds none"):
        crowd[0].documents("w1")


def test_the_map_keeps_near_words_near(topics):
    points = {row.word: np.array([row.x, row.y]) for row in topics.map("bank", n=18)}
    assert np.linalg.norm(points["wave"] - points["boat"]) < np.linalg.norm(points["wave"] - points["loan"])


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM store_word",
        "SELECT 1; SELECT 2",
        "COPY words TO 'out.csv'",
        "FROM read_text('secret.txt')",
        "ATTACH 'new.db'",
        "SELEC 1",
        "",
    ],
)
def test_sql_only_reads_the_index(topics, tmp_path, query):
    write(tmp_path / "secret.txt", "secret")
    with pytest.raises(InputError):
        topics.sql(query)
    assert [path.name for path in tmp_path.iterdir()] == ["secret.txt"]


def test_sql_rows(topics):
    assert topics.sql("SELECT word, 1 AS word FROM words WHERE word = 'wave'") == [{"word": "wave", "word_1": 1}]
    with pytest.raises(InputError, match="more than 5 rows"):
        topics.sql("FROM words", max_rows=5)
