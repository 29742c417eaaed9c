"""The parameters of the public methods and what they mean, for the command line and the HTTP service."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from inspect import Parameter
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

F = TypeVar("F", bound=Callable[..., object])

_HELP = {
    "index": "The index file. Default: $LEXSPACE_INDEX, else ./lexspace.duckdb.",
    "format": "How to print the rows.",
    "n": "How many rows.",
    "frequency.n": "How many words in each group; 0 for all. Default: 20, and all rows for patterns.",
    "concordance.n": "How many lines; 0 for all. Default: 20, or the whole sample.",
    **dict.fromkeys(("ngrams.n", "collocates.n", "keywords.n", "shifts.n"), "How many rows; 0 for all."),
    "compare.n": "How many neighbours.",
    "word": "A word, or a pattern such as 'health care', 'free*', 'tax|taxes', 'a * of' or '{go}'.",
    "density.word": "A word.",
    "patterns": "Words or patterns.",
    "by": "Group by a field, its steps or a condition, as in party, year:10, date:month or 'year >= 1933'.",
    "plot": "Also draw the rows in this .svg, .png or .pdf file.",
    "size": "How many words in a row.",
    "containing": "Only those that hold this word or pattern.",
    "ngrams.min_count": "Leave out those seen fewer times. Default: 1, or 5 when sorted by score.",
    "ngrams.sort": "What to rank them by. The score is PMI.",
    "sort": "Sort by the words at these places, by the hit itself or by fields, as in R1,R2 or word,L1 or year.",
    "sample": "Take this many lines at random.",
    "concordance.seed": "The seed of the sample.",
    "offset": "Pass over this many lines.",
    "left": "How many words to look at before it. Default: the index's window.",
    "right": "How many words to look at after it. Default: the index's window.",
    "sense_method": "The method that finds senses, which other commands take as --method. Default: vectors.",
    "a": "The first word.",
    "b": "The second word.",
    "c": "The third word.",
    "space": "The space. Default: semantic, or the only one.",
    "import.space": "A name for the new space.",
    "corpus": "The corpus to answer from. Default: all.",
    "ingest.corpus": "The corpus that the files belong to. Default: the one they have, else default.",
    "remove.corpus": "Remove this corpus; with paths or --id, only those in it.",
    "corpus_per_folder": "Name corpora after the subfolders.",
    "corpora": "The groups. Similarity is to the first that has enough of the word.",
    "corpus_a": "One group: a corpus, or a value of --by.",
    "corpus_b": "The other.",
    "paths": "Files, folders and archives.",
    "folder": "The folder to watch.",
    "file": "The file.",
    "files": "The files.",
    "similarity.files": "Take A and B as files.",
    "query": "One SELECT statement.",
    "text": "Any text.",
    "texts": "The texts, one a line.",
    "scores": "A square matrix of scores; those above the diagonal are used.",
    "questions": "A file of questions, or a folder of such files.",
    "unit": "What a document is in running text. Default: file.",
    "encoding": "The text's encoding; a byte-order mark overrides it. Default: utf-8.",
    "field": "The field of a record that holds its text; several, as in title,body, are joined. Default: text.",
    "id": "The field that holds a record's id. Default: id, else _id.",
    "document.id": "The document's id: its record's own, or PATH#NUMBER.",
    "ids": "Remove the added documents that have these ids.",
    "meta": "The fields to keep, as in year,party. Default: every other short one.",
    "markup": "html: the text of each record is HTML, whose markup is left out.",
    "records": "The key of the list of records inside a JSON object, if it has several.",
    "no_header": "The table has no header, so --field, --id and --meta take the numbers of its columns.",
    "metadata": "A CSV file or spreadsheet of fields for plain files. Its first column names the file.",
    "name_fields": "Take fields from each file's name, without its suffix, as in '{year}_{name}'.",
    "where": "Answer from the documents that meet this SQL condition on their fields, corpus, path and id.",
    "show": "The fields to show, as in year,name. Default: all.",
    "add.file": "A file of records, or - for standard input.",
    "add.corpus": "The corpus that the documents belong to. Default: default.",
    "layout": "How to read the files. Default: by their names and beginnings.",
    "prune": "Remove files that have vanished from the folders named.",
    "dry_run": "Report what would be done, and change nothing.",
    "window": "Tokens on each side that count as context; fixed once the index has held text. Default: 10.",
    "tokens": "What a word is; fixed once the index has held text. Default: words.",
    "language": "The text's language, as in fr, for folding and word forms. It can be changed later. Default: en.",
    "threads": "Default: one a core.",
    "memory": "The most memory to use, such as 1GB. Default: 3GB.",
    "sql.memory": "Fail rather than use more memory than this; it also keeps to one thread.",
    "max_rows": "Fail rather than return more rows than this.",
    "until_input_ends": "Also stop when standard input closes, for a watcher that another program starts.",
    "scheduler": "The address of a Dask scheduler, whose workers tokenise and count.",
    "poll": "Look at the folder every second instead of waiting for events, as network drives need.",
    "metric": "How to compare vectors. Default: cosine.",
    "guess": "Guess a vector from spelling for a word that has none.",
    "context": "density: measure the word in the context of these words.",
    "analogy.method": "3CosAdd or 3CosMul. Default: mul, or add with --metric or --no-normalise.",
    "method": "Our own method, or one of Purandare and Pedersen's six. Default: vectors.",
    "normalise": "Scale the vectors to length 1 first.",
    "top": "Only the commonest words, or the first of an imported file.",
    "answers": "Write each question with its answer to this file.",
    "overwrite": "Replace the file if it exists.",
    "weighting": "How much each word of a text counts. Default: tfidf, or sif under 1,000 documents.",
    "k": "How many senses to look for. Default: chosen from the data.",
    "max_contexts": "The most occurrences to cluster; more are sampled.",
    "tag": "Label each occurrence in this file instead.",
    "measure": "The measure of association.",
    "min_count": "Leave out words seen fewer times. Default: 5.",
    "collocates.min_count": "Leave out pairs seen fewer times. Default: 1, or 5 for pmi.",
    "shifts.min_count": "Leave out words seen fewer times in either group.",
    "export.min_count": "Only words seen at least this often.",
    "near": "Only where this word or pattern stands within the window, or within --left and --right.",
    "sense": "Only this sense, by its number.",
    "width": "Characters to show on each side.",
    "name": "The space's name.",
    "fresh": "Leave the axes as the fit gives them, so that every number equals a fresh build's.",
    "kind": "The kind of space.",
    "include_words": "A file of the only words to use, one a line.",
    "exclude_words": "A file of words to leave out; they keep their positions.",
    "import.as_": "The file's format. Default: found from its content.",
    "as_": "The format to write.",
    "senses": "Write a vector for each sense (bank#1, bank#2) instead of each word.",
    "words": "A file of the words to write, one a line.",
    "host": "The interface to listen on. Any but loopback needs a token.",
    "port": "The port to listen on; 0 for any free one.",
    "token": "A secret that every request must carry. Default: $LEXSPACE_TOKEN, else a new one for a private index.",
    "no_token": "On loopback, let every user of this machine query even a private index.",
    "watch": "Also watch this folder, in a child process.",
}


def help_for(command: str, name: str) -> str:
    verb = command.rpartition(" ")[2]
    return _HELP.get(f"{'ingest' if verb in ('watch', 'serve') else verb}.{name}") or _HELP[name]


def described(command: str, parameter: Parameter) -> tuple[Any, str]:
    """A parameter's type and meaning. One that is `Annotated` brings its own."""
    if get_origin(parameter.annotation) is Annotated:
        annotation, meaning = get_args(parameter.annotation)
        return annotation, meaning
    return parameter.annotation, help_for(command, parameter.name)


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """All but the first, with `**options` spelt out: `Unpack[...]`, or `Annotated` with what lists them."""
    found = []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.kind is not Parameter.VAR_KEYWORD:
            found.append(parameter)
        elif get_origin(parameter.annotation) is Annotated:
            found += get_args(parameter.annotation)[1]()
        else:
            found += [
                Parameter(name, Parameter.KEYWORD_ONLY, default=False if kind is bool else None, annotation=kind)
                for name, kind in get_args(parameter.annotation)[0].__annotations__.items()
            ]
    return found


def strict(method: F) -> F:
    """Make a method with `**options` refuse a misspelt keyword, as Python itself would."""
    known = cache(lambda: {parameter.name for parameter in parameters_of(method)})

    @wraps(method)
    def checked(*arguments: object, **keywords: object) -> object:
        if unknown := keywords.keys() - known():
            raise TypeError(f"{method.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return method(*arguments, **keywords)

    return cast(F, checked)
