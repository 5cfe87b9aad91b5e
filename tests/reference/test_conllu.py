import gzip

import pytest

from recitation.kit.chains import worlds
from recitation.kit.chains.conllu import Sentence, read_conllu


def row(index, word, tag):
    return "\t".join([index, word, "_", tag, *"______"]) + "\n"


FIRST = row("1-2", "Don't", "_") + row("1", "Do", "AUX") + row("2", "n't", "PART")
SECOND = row("1", "#", "SYM") + row("1.1", "is", "AUX") + row("2", "5 000 €", "NUM")
TEXT = f"# text = Don't\n{FIRST}\n{SECOND}\n"


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.conllu", TEXT.encode()),
        ("a.conllu", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.conllu", TEXT.replace("\n\n", "\n \n\n").rstrip().encode()),
        ("a.conllu.gz", gzip.compress(TEXT.encode("utf-8-sig"), mtime=0)),
    ],
    ids=["clean", "windows", "loose", "gzip"],
)
def test_only_words_are_read_however_the_file_was_saved(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    assert read_conllu(tmp_path / name) == [
        Sentence(("Do", "n't"), ("AUX", "PART")),
        Sentence(("#", "5 000 €"), ("SYM", "NUM")),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.conllu", TEXT.replace("\t", " "), "a.conllu, line 2: expected 10 columns"),
        ("a.conllu", FIRST + SECOND, "line 4: .* blank line missing"),
        ("a.conllu", TEXT.replace("PART", "_"), "line 4: .* has no tag"),
        ("a.conllu", row("one", "Do", "AUX"), "line 1: expected word number 1"),
        ("a.conllu", row("1", "", "AUX"), "line 1: the second column has no word"),
        ("a.conllu", "# nothing\n", "holds no sentences"),
        ("a.conllu.gz", TEXT, "not a whole gzip file"),
    ],
)
def test_an_error_names_its_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_conllu(tmp_path / name)


def test_the_corpus_is_the_size_that_the_lesson_says():
    assert (len(worlds.corpus()), len(worlds.tagger().tags)) == (161, 13)
