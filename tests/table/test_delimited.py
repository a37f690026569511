import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from covey import CoveyError
from covey.table import body, files
from covey.table.source import ReadOptions, open_table

CLEAN = """shop,city,sales,visits
Café Müller,Zürich,1200.5,31
Bäckerei Süß,São Paulo,80.25,4
Crêperie,Zürich,15000,250
Épicerie,Genève,7.75,12
Marché,Genève,640,9
Größenwahn,Zürich,99.5,17
"""
SALES = [1200.5, 80.25, 15000, 7.75, 640, 99.5]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, _, BODY = CLEAN.partition("\n")


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("shops.csv", data)
    return archive.getvalue()


def each_cell(form, separator=","):
    lines = (separator.join(map(form.format, line.split(","))) for line in CLEAN.splitlines())
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "shops [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(path, ReadOptions(**options))

    return read


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": EUROPEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "padded": each_cell(" {} "),
    "quoted": each_cell('"{}"'),
    "quoted after spaces": each_cell('"{}"', ", "),
    "singly quoted": each_cell("'{}'"),
    "aligned with spaces": each_cell('"{}"   ', " "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": files.zstd.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "title": "Shops, by sales\nExported:,2024-03-05\n\n" + CLEAN,
    "padded title": "Shops,,,\n,,,\n" + CLEAN,
    "title with commas over semicolons": "Shops, all regions, 2024\n" + EUROPEAN,
    "units": HEADER + "\n,,EUR,count\n" + BODY,
    "empty rows": CLEAN.replace("\nCrê", "\n\n,,,\nCrê") + "\n\n",
    "repeated header": CLEAN.replace("\nCrê", f"\n{HEADER}\nCrê"),
    "totals": CLEAN + "Total,,17028,323\n",
    "unlabelled totals": CLEAN + ",,17028,323\n",
    "totals first": HEADER + "\nAll shops,,17028,323\n" + BODY,
    "totals and means": CLEAN + "Total,,17028,323\nAverage,,2838,53.8\n",
    "subtotals": CLEAN.replace("\nÉpi", "\nSubtotal,,16280.75,285\nÉpi") + "Subtotal,,747.25,38\n",
    "footnotes": CLEAN + "\nSource: the tills\nProvisional\n",
    "totals over a footnote": CLEAN + "Total,,17028,323\nSource: the tills\n",
    "currency": CLEAN.replace("1200.5", '"$1,200.50"').replace("15000", '"$15,000"'),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    table = read(SAVED[form])
    assert table.columns == ("shop", "city", "sales", "visits")
    assert table.whole.numbers("sales").tolist() == SALES
    assert table.whole.labels("city").levels == ("Genève", "São Paulo", "Zürich")


def test_rows_that_are_not_data_are_counted_named_and_skipped_in_numbering(read):
    table = read("Shops\n" + CLEAN.replace("\nCrê", "\n\nCrê") + "Total,,17028,323\n")
    assert (table.rows, table.skipped_rows) == (6, 3)
    assert [note.split(",")[0] for note in table.notes] == [
        "Row 1 is above the data",
        "Row 5 is empty",
        "Row 10 is totals",
    ]
    assert [table.row_number(index) for index in range(6)] == [3, 4, 6, 7, 8, 9]


@pytest.mark.parametrize("last", ["Total,Paris,900,40", "Zed,,,", "Mean Bean,Bern,5,5", ",,3,"])
def test_a_last_row_that_only_resembles_totals_or_a_note_is_data(read, last):
    assert read(CLEAN + last).rows == 7


@pytest.mark.parametrize("label", ["Total", "Average", "Total Wine"])
@pytest.mark.parametrize("share", [0.005, 0.3])
def test_a_level_that_sounds_like_totals_is_data_and_hides_no_real_totals(read, label, share):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 4, (600, 2))
    brands = np.where(rng.random(600) < share, label, "Other")
    lines = [f"{brand},{a},{b}" for brand, (a, b) in zip(brands, counts, strict=True)]
    text = "\n".join(["brand,a,b", *lines])
    assert read(text).rows == read(text + "\nTotal,{},{}".format(*counts.sum(0))).rows == 600


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,2\n3,4\n5,6\n", ("column_1", "column_2"), 3),
        ("1,5;2,5\n3,5;4,5\n5,5;6,5\n", ("column_1", "column_2"), 3),
        ("5.1,,a\n4.9,3,b\n4.7,3.2,a\n", ("column_1", "column_2", "column_3"), 3),
        ("a,x\nb,y\na,y\nb,x\n", ("column_1", "column_2"), 4),
        ("pet,home\ncat,flat\ndog,farm\n", ("pet", "home"), 2),
        ("Pets\npet,home\ncat,flat\ndog,farm\n", ("pet", "home"), 2),
        ("size\n1,5\n2,25\n3\n", ("size",), 3),
        ("home town\nNew York\nSan Juan de Dios\nRome\n", ("home town",), 3),
        ("x,x,,x_2\n1,2,3,4\n5,6,7,8\n", ("x", "x_3", "unnamed_3", "x_2"), 2),
        ("land,2019,2020\nPeru,3.5,4.1\nMali,1.5,1.7\nChad,1,2\n", ("land", "2019", "2020"), 3),
        ("0,1,2\n.5,.1,.7\n.2,.9,.3\n.4,.4,.6\n", ("0", "1", "2"), 3),
        ("1,2,3\n3,1,2\n2,2,1\n1,3,3\n", ("column_1", "column_2", "column_3"), 4),
        ("id,1,5,9\n1,7,2,3\n2,5,5,1\n3,1,2,3\n", ("id", "1", "5", "9"), 3),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', ("unnamed_1", "x", "y"), 2),
        ('"net\nsales",n\n1,2\n3,4\n', ("net sales", "n"), 2),
        ("Year,2024\nx,y\n1,2\n3,4\n5,6\n", ("x", "y"), 3),
        ("tags,n\na;b,1\nc;d,2\ne;f,3\n", ("tags", "n"), 3),
        ("a,b,c,d,e,f\n1,2,,,,\n3,4,5,6,7,8\n9,1,2,3,4,5\n", tuple("abcdef"), 3),
        ("1,2,,,,\n3,4,5,6,7,8\n9,1,2,3,4,5\n", tuple(f"column_{n}" for n in range(1, 7)), 3),
    ],
)
def test_the_header_is_found_or_known_to_be_absent(read, text, columns, rows):
    table = read(text)
    assert (table.columns, table.rows) == (columns, rows)


@pytest.mark.parametrize(
    ("cell", "text"),
    [('5" disk', '5" disk'), ('"a ""b"", c"', 'a "b", c'), (r'"a \"b\" c"', 'a "b" c')],
)
def test_quotes_inside_a_cell_are_kept(read, cell, text):
    table = read(f"item,n\n{cell},1\nrod,2\n{cell},3\n")
    assert table.whole.cells.columns["item"].to_list() == [text, "rod", text]


@pytest.mark.parametrize(
    ("text", "first"),
    [("a\tb\n1,234\t0.5\n950\t1.25\n", 1234), ("a;b;c\n1.234;0,5;9.30\n950;1,25;10.15\n", 1234)],
)
def test_the_other_columns_settle_a_number_that_reads_two_ways(read, text, first):
    assert read(text).whole.numbers("a")[0] == first


def test_options_settle_what_the_file_cannot(read):
    text = "a::b\n1.500::é\n2.250::è\n".encode("cp850")
    table = read(text, separator="::", decimal=",", encoding="cp850")
    assert table.whole.numbers("a").tolist() == [1500, 2250]
    assert table.whole.labels("b").levels == ("è", "é")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "a header but no rows"),
        (",,\n,,\n", "no rows"),
        (np.random.default_rng(0).bytes(4000), "is not text"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (b"PAR1\x15\x00 cut short", "cannot be read"),
        (CLEAN.replace("Marché", "Marché, Le"), "Row 6 .* has 5 cells .* --separator"),
        (CLEAN.replace("Marché", '"Marché'), "quote opens in row 6"),
        (CLEAN.replace("Marché", "x" * 1_000_001), "row 6 .* over the limit"),
        (CLEAN + BODY * 40 + "x" * 1_000_001 + ",a,1,2", "row 248 .* over the limit"),
        ("1," * 25_001, "the limit is 25,000"),
        ("<html><table></table></html>", "web page"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_its_cause(read, content, message):
    with pytest.raises(CoveyError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "São Paulo"),
        ("cp1252", "£5"),
        ("cp1251", "Москва"),
        ("shift_jis", "東京都 さとう"),
    ],
)
def test_one_accented_word_among_many_numbers_is_read_right(read, encoding, word):
    lines = ["id,town,income", *(f"C{row},North,{row * 3.7:.2f}" for row in range(900))]
    table = read("\n".join([*lines, f"C0,{word},1"]).encode(encoding))
    assert table.whole.cells.columns["town"][-1] == word
    assert "--encoding" in table.notes[0]


def test_a_wrong_encoding_is_named_with_its_line(read):
    with pytest.raises(CoveyError, match=r"Line 2 .* not utf-8 .* --encoding"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_file_that_expands_too_far_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr("covey.table.limits.EXPANSION_ALLOWANCE", 0)
    with pytest.raises(CoveyError, match="expands past the limit"):
        read(pack(b"0,0\n" * 1_000_000))


@pytest.mark.parametrize("european", [False, True])
def test_reading_in_pieces_changes_nothing(read, monkeypatch, european):
    rng = np.random.default_rng(0)
    lines = ["id|amount|price|note"] + [
        f'{row:05d}|{rng.normal():.2f}|${rng.integers(500, 5000):,}|"two\nlines {row % 3}"'
        for row in range(400)
    ]
    lines[150] = "00150|n/a|$7|"
    lines[250] = "00250|1,234|oops|x"
    lines[350] = "00350|1.5|$1,000.5|x"
    text = "\n".join(lines)
    text = text.translate(str.maketrans(",.", ".,")) if european else text
    whole = read(text).whole
    monkeypatch.setattr(body, "_PIECE_BYTES", 1000)
    pieced = read(text).whole
    assert pieced.numbers("amount")[249] == 1234
    for name in ("amount", "price"):
        np.testing.assert_array_equal(pieced.numbers(name), whole.numbers(name))
    for name in ("id", "note"):
        assert pieced.cells.columns[name].to_list() == whole.cells.columns[name].to_list()


@pytest.mark.parametrize("piece_bytes", [40, 1 << 22])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("shop", ["Marché", '"Marché,\nLe"', 'Le 5" Marché'])
def test_rows_that_end_early_are_named(read, monkeypatch, piece_bytes, line_end, shop):
    monkeypatch.setattr(body, "_PIECE_BYTES", piece_bytes)
    content = CLEAN.replace(",80.25", "").replace(",250", ",\n").replace(",17\n", "")
    table = read(content.replace("Marché", shop).replace("\n", line_end))
    assert table.rows == 6
    assert table.notes[-1].startswith("Rows 3 and 8 have fewer cells")


@pytest.mark.parametrize(
    "content", [CLEAN, CLEAN.replace("visits", "visits,"), CLEAN + "\nSource: the tills\n"]
)
def test_a_blank_last_cell_is_not_a_short_row(read, content):
    assert "fewer cells" not in " ".join(read(content.replace(",250", ",")).notes)


def test_a_comment_as_wide_as_the_table_is_not_its_header(read):
    table = read("# Exported by Ann, Ben, Cy, and Di\n" + CLEAN)
    assert table.columns == ("shop", "city", "sales", "visits")
    assert table.rows == 6


def test_a_first_row_with_words_for_its_numbers_is_data(read):
    assert read(f"{HEADER}\nKiosk,Zürich,tbd,tbd\n{BODY}").rows == 7


def test_a_short_middle_row_does_not_hide_the_separator(read):
    assert read("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n").columns == ("a", "b", "c")


@pytest.mark.parametrize("first", ["x^2", "x\u0680"])
def test_a_first_cell_is_never_taken_for_the_mark_of_a_format(tmp_path, first):
    (path := tmp_path / "terms.csv").write_text(f"term,size\n{first},1\nb,2\nc,4\n", "utf-8")
    assert open_table(path).whole.cells.columns["term"].to_list() == [first, "b", "c"]
