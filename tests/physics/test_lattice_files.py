"""NERSC and ILDG files, against an independent reader and writer."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lattice_tools as tools
import program
from lattice_tools import GPU_IF_LONG, case, on_split
from program import fieldwork, refusal

LINKS = tools.random_links([4, 6, 4, 2], seed=4)


@pytest.mark.parametrize(("precision", "split"), [("double", [1, 1]), ("single", [2, 2])], ids=str)
@pytest.mark.parametrize("name", ["nersc", "ildg"])
@GPU_IF_LONG
def test_saved_files_hold_the_links_and_pass_their_checksums(run, device, name, precision, split):
    given = case(start=tools.write_nersc("u", LINKS), precision=precision, split=split, save={"format": name})
    saved = run(given, device=device, **on_split(split)).folder / f"snapshots/000001.{name}"
    links = tools.read_nersc(saved) if name == "nersc" else tools.read_ildg(saved)
    assert_allclose(links, LINKS, rtol=0, atol=1e-14 if precision == "double" else 1e-6)
    assert abs(run(case(start=str(saved)))["series/plaquette"][0] - tools.plaquette(LINKS)) < 1e-6


def test_every_form_of_file_is_read(run):
    forms = [{"rows": r, "bits": b, "order": o} for r in (2, 3) for b in (32, 64) for o in "<>"]
    forms += [{"bits": 32, "FLOATING_POINT": None}, {"newline": "\r\n", "REMARK": "a = b", "PLAQUETTE": ""}]
    files = [tools.write_nersc(f"u{i}", LINKS, **form) for i, form in enumerate(forms)]
    records = tools.ildg_records(LINKS)
    files.append(tools.write_lime("shuffled", {"remark": b"odd", **dict(reversed(records.items()))}))
    results = run(case(start=files))
    assert_allclose(results["series/plaquette"], [tools.plaquette(LINKS)] * len(files), rtol=0, atol=1e-7)
    assert not [line for line in results.stderr.splitlines() if "checksum" in line]


def test_a_file_without_a_checksum_warns(run):
    records = tools.ildg_records(LINKS)
    del records["scidac-checksum"]
    results = run(case(start=[tools.write_lime("a", records), tools.write_nersc("b", LINKS, CHECKSUM=None)]))
    assert results.stderr.count("has no checksum") == 2


def test_a_pattern_is_measured_in_numeric_order_and_resumes_past_a_mended_file():
    fields = {number: tools.random_links([2, 4, 2, 2], seed=number) for number in (9, 10, 200)}
    paths = [Path(tools.write_nersc(f"cfg.{number}", links)) for number, links in fields.items()]
    whole = paths[1].read_bytes()
    paths[1].write_bytes(whole[:-8] + bytes(8))
    failed = fieldwork("run", program.case_file(case(start="cfg.*")), "-o", "out", status=1)
    assert "cfg.10 fails its checksum" in failed.stderr
    paths[1].write_bytes(whole)
    results = program.run(case(start="cfg.*"), "--resume", folder="out")
    assert [Path(name.decode()) for name in results["measurements/file"]] == paths
    assert_allclose(results["series/plaquette"], [tools.plaquette(links) for links in fields.values()])


def test_a_pattern_is_matched_within_a_folder_whose_name_looks_like_one(run):
    for folder in ("beta[6]/a", "beta[6]/b", "beta6/c"):
        Path(folder).mkdir(parents=True)
        tools.write_nersc(f"{folder}/cfg.1", LINKS)
    results = run(program.case_file(case(start="*/cfg.?"), "beta[6]/case.yaml"))
    assert [name.decode().split("/")[-2] for name in results["measurements/file"]] == ["a", "b"]
    assert "wildcards in more than 2" in refusal(case(start="*/*/cfg.?"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"CHECKSUM": "1234"}, "fails its checksum"),
        ({"CHECKSUM": "-1"}, "hexadecimal"),
        ({"PLAQUETTE": tools.plaquette(LINKS) + 3e-6}, "have a plaquette of"),
        ({"LINK_TRACE": 0.1}, "have a link trace of"),
        ({"PLAQUETTE": "nan"}, "not a number"),
        ({"DIMENSION_4": 4}, "too short"),
        ({"DIMENSION_1": 2}, "too long"),
        ({"DIMENSION_2": None}, "does not state DIMENSION_2"),
        ({"DIMENSION_3": 10**12}, "DIMENSION_3 is"),
        ({"DATATYPE": "4D_SU2_GAUGE"}, "DATATYPE"),
        ({"FLOATING_POINT": "VAX"}, "FLOATING_POINT"),
    ],
)
def test_a_wrong_header_is_refused(changes, message):
    assert message in refusal(case(start=tools.write_nersc("u", LINKS, **changes)))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("ildg-binary-data", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "fails its checksum"),
        ("ildg-binary-data", lambda data: data[:-8], "calls for"),
        ("ildg-format", lambda text: text.replace(b"su3", b"su2"), "not su3gauge"),
        ("ildg-format", lambda text: text[:30], "is not XML"),
        ("ildg-format", lambda text: b'<!DOCTYPE a [<!ENTITY b "c">]>' + text, "in a DOCTYPE"),
        ("scidac-checksum", lambda text: text.replace(b"sumb", b"sumc"), "sumb"),
    ],
)
def test_a_wrong_record_is_refused(name, change, message):
    records = tools.ildg_records(LINKS)
    assert message in refusal(
        case(start=tools.write_lime("u", records | {name: change(records[name])})), ranks=2
    )


def test_a_file_that_is_cut_anywhere_is_refused():
    for path in (tools.write_nersc("a", LINKS), tools.write_lime("b", tools.ildg_records(LINKS))):
        whole = Path(path).read_bytes()
        for length in (0, 3, 100, 150, 5000, len(whole) - 30):
            Path(path).write_bytes(whole[:length])
            message = refusal(case(start=path))
            assert "too short" in message or "no END_HEADER" in message


def test_files_that_do_not_suit_the_case_are_refused():
    good = tools.write_nersc("good", LINKS)
    stretched = LINKS.copy()
    stretched[0, 0, 0, 0, :2] *= [[[1.1]], [[np.nan]]]
    bad = tools.write_nersc("bad", stretched, PLAQUETTE=None, LINK_TRACE=None)
    assert "2 of its links are not SU(3)" in refusal(case(start=bad))
    assert "which is odd" in refusal(case(start=tools.write_nersc("odd", LINKS[:, :3])))
    assert "but the case has [4, 4, 4, 4]" in refusal(case(start=good, size=[4] * 4))
    assert "starts from one file" in refusal(case(start=[good, good], beta=6, update={}))
    os.mkfifo("pipe")
    assert "too short" in refusal(case(start="pipe"))
    assert "cannot open" in refusal(case(start="absent"))
    assert "neither a NERSC file" in refusal(case(start="case-under-test.yaml"))


def test_a_snapshot_that_is_not_ours_is_refused_before_the_chain_starts():
    Path("out/snapshots").mkdir(parents=True)
    Path("out/snapshots/000002.nersc").write_text("theirs")
    given = case(size=[2] * 4, beta=6, update={"count": 4}, save={"every": 2})
    assert "000002.nersc" in refusal(given, "-o", "out")
