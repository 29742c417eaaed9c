"""gensim's side of each job, as a process of its own. Prints the seconds that the job took once gensim was loaded."""

import json
import sys
import time

from gensim.models import KeyedVectors, Word2Vec
from measure import typical


def train(tokens, out, workers):
    started = time.perf_counter()
    model = Word2Vec(corpus_file=tokens, workers=int(workers))
    seconds = time.perf_counter() - started
    model.wv.save_word2vec_format(out, binary=True)
    return seconds


def load(file, binary):
    return typical(lambda: KeyedVectors.load_word2vec_format(file, binary=binary == "True"), 1)


def save(native, out, binary):
    vectors = KeyedVectors.load(native)
    return typical(lambda: vectors.save_word2vec_format(out, binary=binary == "True"), 1)


def convert(file, native):
    KeyedVectors.load_word2vec_format(file, binary=True).save(native)


def ask(native, method, repeats, arguments):
    vectors, (positional, named) = KeyedVectors.load(native), json.loads(arguments)
    return typical(lambda: getattr(vectors, method)(*positional, **named), int(repeats))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
