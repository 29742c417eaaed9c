"""Questions about words: neighbours, similarity and analogies."""
