"""Scoring sense clusters against labels."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from lexspace import limits
from lexspace.numeric.arrays import Array, blocks, mix
from lexspace.query.evaluation.testsets import SenseInstance
from lexspace.query.options import Scope
from lexspace.query.senses import induction
from lexspace.query.senses.sense_model import REACH
from lexspace.query.view import View
from lexspace.results import SenseScore
from lexspace.store.lexicon import hash_words
from lexspace.text.words import folding, tokeniser


def _table(truth: Array, clusters: Array) -> Array:
    table = np.zeros((truth.max() + 1, clusters.max() + 1))
    np.add.at(table, (truth, clusters), 1)
    return table


def adjusted_rand_index(truth: Array, clusters: Array) -> float:
    """Hubert and Arabie (1985)."""
    table = _table(truth, clusters)
    both, rows, columns, total = (
        float((part * (part - 1) / 2).sum()) for part in (table, table.sum(1), table.sum(0), table.sum())
    )
    expected = rows * columns / max(total, 1)
    room = (rows + columns) / 2 - expected
    return (both - expected) / room if room else 1.0


def f_measure(truth: Array, clusters: Array) -> float:
    """Purandare and Pedersen's: under the best one-to-one matching; cluster -1 counts against recall only."""
    table = _table(truth, clusters + 1)[:, 1:]
    correct = table[linear_sum_assignment(table, maximize=True)].sum()
    return float(2 * correct / (table.sum() + len(truth)))


def evaluate(
    view: View,
    instances: list[SenseInstance],
    scope: Scope,
) -> SenseScore:
    """The contexts are clustered among themselves; the labels are used only to score."""
    lexicon, rule = view.state.lexicon, view.settings.rule
    cluster = induction.clusterer(view, scope)
    windows = np.zeros((len(instances), 2 * REACH + 1), np.int32)
    for row, item in zip(windows, instances, strict=True):
        left, right = tokeniser.split(item.left, rule)[-REACH:], tokeniser.split(item.right, rule)[:REACH]
        row[REACH - len(left) : REACH + 1 + len(right)] = lexicon.find_all(
            [*left, folding.normalise(item.word, rule), *right]
        )
    # Such files are often sorted by sense, which must not guide the sample or the clustering.
    order = np.argsort(mix(hash_words([item.left + item.right for item in instances])), kind="stable")
    fitted, rest = np.split(order, [induction.most_contexts(scope, limits.SENSE_CONTEXTS)])
    clustering = cluster(windows[fitted])
    clusters = np.empty(len(instances), int)
    clusters[fitted] = clustering.labels
    for part in blocks(len(rest), induction.DEFAULT_CONTEXTS):
        clusters[rest[part]] = clustering.scores(windows[rest[part]]).argmax(axis=1)
    truth = np.unique([item.sense for item in instances], return_inverse=True)[1]
    majority = float(np.bincount(truth).max() / len(truth))
    purity = float(_table(truth, clusters + 1)[:, 1:].max(axis=0).sum() / len(truth))
    found = len(np.unique(clusters[clusters >= 0]))
    return SenseScore(
        adjusted_rand_index(truth, clusters + 1), f_measure(truth, clusters), majority, purity, found, len(truth)
    )
