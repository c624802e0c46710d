"""Reading samples and roofs, as they were written and as people save them."""

import random
from pathlib import Path

import pytest

from hpcprobes.roofline.analysis import analyse
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.roofs import read_roofs
from hpcprobes.roofline.samples import TYPES, read_samples
from tables import G, HEADER, four_cores, row, table

ROWS = [row(" a  b ", 5, 7, 6, 2, "Core:0", "EXACT"), row("", 8, 2**64 - 1, 9, 1, "Core:1")]
SAVINGS = {
    "as written": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "BOM and no header": lambda text: "\ufeff" + text.partition("\n")[2],
    "no last newline": lambda text: text[:-1],
    "trailing spaces": lambda text: text.replace("\n", " \t \n"),
    "no indent": lambda text: "".join(map(str.lstrip, text.splitlines(True))),
    "amid output": lambda text: text.replace("\n", "\n\nStep: 1 2 3\nCores: 2\nL2:x \0\udcff\n"),
    "commented copy": lambda text: text + "".join("# " + line for line in text.splitlines(True)),
}


def save(path, text):
    Path(path).write_bytes(text.encode("utf-8", "surrogateescape"))
    return path


def listed(samples):
    return [(samples.regions[r["region"]], r["nanoseconds"], r["flops"], r["bytes"], r["threads"],
             samples.locations[r["location"]], TYPES[r["type"]]) for r in samples.rows]


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_read_alike_however_they_were_saved(saving):
    assert listed(read_samples(save("t", SAVINGS[saving](HEADER + "".join(ROWS))))) == [
        (" a  b", 5, 7, 6, 2, "Core:0", "EXACT"), ("", 8, 2**64 - 1, 9, 1, "Core:1", "APP")]
    clean = read_roofs(four_cores())
    assert (read_roofs(save("r", SAVINGS[saving](Path("roofs").read_text()))) == clean).all()
    assert clean[0].tolist() == ("Core:0", 1, "NA", 1, 0, 20, float("inf"), "ADD")


@pytest.mark.parametrize("unfinished", ["solving...", "10%\r20%\r", "step 3: ", "3: "])
def test_a_row_after_an_unfinished_line_is_found(unfinished):
    text = row("a") + unfinished + row("a") + "it said Machine:0 1 2 3 4 APP a\n"
    [region] = [finding.region for finding in analyse([save("t", text)]).findings]
    assert (region.calls, region.seconds) == (2, 2)


@pytest.mark.parametrize("label", ["[%d] ", "[1,%d]<stdout>:", " %d: "])
def test_a_launchers_labels_tell_ranks_apart(label):
    lines = [HEADER, row(flops=1, at="Core:0"), row(flops=2, at="Core:1")]
    save("t", "".join(label % rank + line for line in lines for rank in (0, 1)))
    analysis = analyse(["t"])
    region = analysis.findings[0].region
    assert (region.ranks, region.calls, region.seconds, region.flops) == (2, 1, 1, 6)
    assert analysis.warnings == []


def test_rows_in_the_librarys_layout_read_like_any_others():
    generator = random.Random(2)
    for _ in range(500):
        line = list(row("a b", *(generator.randrange(10**generator.randrange(18)) for _ in "123")))
        line[generator.randrange(90)] = generator.choice(" 07x\t")
        line = "".join(line)
        outcomes = []
        for text in line, " " + line:
            try:
                outcomes.append(listed(read_samples(save("t", text))))
            except TableError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1]


def test_regions_keep_their_order_whatever_the_layout():
    samples = read_samples(table("t", " " + row("a"), " " + row("b"), row("c")))
    assert samples.regions == [line[0] for line in listed(samples)] == ["a", "b", "c"]


def test_lines_are_counted_through_a_long_file():
    with pytest.raises(TableError, match="^t:20002: "):
        read_samples(table("t", row() * 20000, "Core:0\n"))


def test_names_are_never_unescaped_and_bad_bytes_are_spelled():
    samples = read_samples(save("t", row("a\\x0a\\n") + row("caf\udce9") + row("\u2028\x85")))
    assert samples.regions == ["a\\x0a\\n", "caf\\xe9", "\u2028\x85"]


@pytest.mark.parametrize("line, cause", [
    ("Machine:0", "needs a location"), ("Core:1 1 2 3 4", "needs a location"),
    ("Core:0 1 2 x 1 APP a", "flops must"), ("Core:0 -1 2 3 1 APP a", "nanoseconds must"),
    ("NUMANode:0 1 2.5 3 1 APP a", "bytes must"), ("Core:0 1 2 3 1 label", "type must"),
    ("Core:0 1 2 3 1 APPLE a", "type must"), (f"Core:0 1 {2**64} 3 1 APP a", "bytes must"),
    (f"Core:0 1 2 3 {10**10} APP a", "threads must"),
    (f"Core:0 1 {'9' * 5000} 3 1 APP", "bytes must"), ("[1] Core:0 1 2", "needs a location"),
])
def test_a_malformed_row_is_reported_with_its_place(line, cause):
    with pytest.raises(TableError, match=f"^t:3: .*{cause}"):
        read_samples(table("t", row(), line + "\n", row()))


@pytest.mark.parametrize("line", [
    "Core:0 1 NA 1 0 20 inf", "Core:0 0 NA 1 0 20 inf ADD", "Core:0 1 NA 1 0 nan inf ADD",
    "Core:0 1 L2:0 1 -5 0 0 LOAD", "Core:0 1 L2:0 1 5,5 0 0 LOAD", "Core:0 1 <b> 1 5 0 0 LOAD"])
def test_a_malformed_roof_is_reported_with_its_place(line):
    with pytest.raises(TableError, match="^r:2: "):
        read_roofs(save("r", f"\n{line}\n"))


@pytest.mark.parametrize("line", [row("solver", flops=7), "Machine:0 1 8 7 1 APP solver\n"])
@pytest.mark.parametrize("after", ["", "\0" * 50, row("solver", flops=7)])
def test_a_row_that_is_torn_anywhere_is_left_out_with_a_warning(line, after):
    for length in range(line.index(":0 ") + 3, len(line) - 1):
        analysis = analyse([table("t", line, line, line[:length], after)])
        assert [(found.region.name, found.region.flops) for found in analysis.findings] == [
            ("solver", 21 if "solver" in after else 14)], length
        assert analysis.warnings == ["t:4: this row was cut short, and is left out"]


def test_a_last_row_without_a_newline_is_doubted_only_if_its_label_is_new():
    assert analyse([table("t", row("a"), row("a")[:-1])]).warnings == []
    analysis = analyse([table("t", row("a"), row("total")[:-1])])
    assert len(analysis.findings) == 2 and "may be cut short" in analysis.warnings[0]


@pytest.mark.parametrize("header", [HEADER[17:], ""])
def test_larms_tables_of_2016_are_named(header):
    with pytest.raises(TableError, match="2016, which has no Location column"):
        read_samples(save("t", header + row(kind="load")[17:] + row(kind="store")[17:]))


@pytest.mark.parametrize("written, host", [
    ("n\u0153ud-\u00e9", "n\u0153ud-\u00e9"), ("\u00c3\u00a9", "\u00c3\u00a9"),
    (r"n\u00c5\u0093ud-\u00c3\u00a9", "n\u0153ud-\u00e9"), (r"caf\u00e9", "caf\u00e9")])
def test_names_in_old_and_new_metadata(written, host):
    save("t.meta", '{"format": 1, "offset": 0, "host": "%s"}' % written)
    assert read_samples(table("t", row())).runs[0].host == host


def test_each_kind_of_file_is_told_from_the_other():
    with pytest.raises(TableError, match="go after --roofs"):
        read_samples(four_cores())
    with pytest.raises(TableError, match="samples, not roofs"):
        read_roofs(table("t", row()))
    with pytest.raises(TableError, match="has no roofs"):
        read_roofs(save("r", ""))


def test_damage_gives_a_table_error_or_an_answer():
    generator = random.Random(1)
    table("t", *ROWS, row(flops=G, size=G), rank=0, ranks=1, cpuset="0")
    clean = {name: Path(name).read_bytes() for name in ("t", "t.meta", four_cores())}
    answers = 0
    for _ in range(600):
        name = generator.choice(list(clean))
        data = bytearray(clean[name])
        for _ in range(3):
            at = generator.randrange(len(data))
            data[at:at + generator.randrange(3)] = generator.choice(
                [b"", b"0", b"-", b"\n", b" ", b"\xff", b"e99", b'"', b":", b"9" * 12])
        Path(name).write_bytes(data)
        try:
            answers += bool(analyse(["t"], "roofs").findings)
        except TableError as error:
            assert name != "t.meta" and name in str(error)
        Path(name).write_bytes(clean[name])
    assert 200 < answers < 600
