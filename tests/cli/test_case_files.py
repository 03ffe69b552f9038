"""Case files, overrides and the command line: what is accepted, and the one message for what is not."""

import json
import random
from pathlib import Path

import pytest
import yaml

from program import CONFIG, Results, assert_same_bits, fieldwork, only_error, refusal

CLEAN = "solver: mandelbrot\nsize: [12, 9]\nx: [-2, 0.5]\niterations: 50\n"


def write(text, name="case.yml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "---\n# a remark\n\n" + CLEAN.rstrip(),
        json.dumps(yaml.safe_load(CLEAN), indent=2),
        CLEAN.replace("50", '"5e1"').replace("mandelbrot", "Mandelbrot") + "y: null\n",
        "solver: mandelbrot\nsize:\n  - 12\n  - 9\nx: [-2., .5]\niterations: +50\n",
    ],
)
def test_other_spellings_give_the_same_run(run, text):
    clean, other = run(write(CLEAN)), run(write(text, "dossier été/my case.yaml"))
    assert_same_bits(other, clean)
    assert other.attrs["/"]["case"] == clean.attrs["/"]["case"]


def test_a_case_reads_the_same_in_any_style(run):
    clean = run(write(CLEAN))
    for seed in range(12):
        draw = random.Random(seed)
        keys = list(yaml.safe_load(CLEAN).items())
        text = yaml.safe_dump(
            dict(draw.sample(keys, len(keys))),
            sort_keys=False,
            default_flow_style=draw.choice([True, False, None]),
            default_style=draw.choice([None, None, '"', "'"]),
            indent=draw.randint(2, 8),
            width=draw.choice([20, 80]),
            explicit_start=draw.choice([True, False]),
        )
        text = text.replace("\n", draw.choice(["\n", "\r\n", "\n\n", "  # été\r\n", "\r"]))
        other = run(write(draw.choice(["", "\ufeff"]) + draw.choice([text, text.rstrip()])))
        assert other.attrs["/"]["case"] == clean.attrs["/"]["case"], text


def test_overrides(run):
    results = run(write(CLEAN), "size.1=4", "x=null", "y=[0, 3]", "iterations=7", "iterations=8")
    assert yaml.safe_load(results.attrs["/"]["case"]) == {
        "solver": "mandelbrot",
        "size": [12, 4],
        "x": [-2, 1],
        "y": [0, 3],
        "iterations": 8,
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            CLEAN + "iteration: 5\n",
            "case.yml:5: unknown key 'iteration'; the nearest valid one is 'iterations'",
        ),
        (CLEAN + "x: [0, 1]\n", "case.yml:5: the key 'x' is repeated; it was first given at case.yml:3"),
        (
            CLEAN.replace("50", "12abc"),
            "case.yml:4: iterations takes a whole number in [1, 1e9], not '12abc'",
        ),
        (CLEAN.replace("50", "1.5"), "case.yml:4: iterations takes a whole number"),
        (CLEAN.replace("0.5", ".nan"), "case.yml:3: x takes"),
        (CLEAN.replace("0.5", "0,5"), "not a list of 3"),
        (CLEAN.replace("mandelbrot", "julia"), "case.yml:1: unknown solver 'julia'"),
        (CLEAN + "y:\n\t- 1\n", "case.yml:6: not valid YAML"),
        (CLEAN + "y: &a [1, *a]\n", "case.yml:5: *a names no complete value"),
        (CLEAN + "y: " + "[" * 100000, "nested more than 32 deep"),
        (
            CLEAN + "a0: &a0 [0, 0]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(25)),
            "more than 1000000",
        ),
        (CLEAN + "---\n" + CLEAN, "a second YAML document"),
        ("", "no solver is named"),
        ("just words", "not a case"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.encode() + b"# caf\xe9\n", "case.yml:5: not UTF-8"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "bytes",
)
def test_bad_case(text, expected):
    assert expected in refusal(write(text))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["sise=3"], "command line (sise=3): unknown key 'sise'; the nearest valid one is 'size'"),
        (["sise=null"], "unknown key 'sise'"),
        (["size.2=3"], "the list has no item '2'"),
        (["y.0=3"], "command line (y.0=3): the case has no list there"),
        (["size="], "no value after the '='"),
        (["iterations.most=3"], "iterations takes a whole number"),
        (["size", "3"], "is not key.path=value"),
        (["--wall-limit", "30"], "takes a time such as"),
        (["--max-steps", "0"], "takes a whole number"),
        (["--device", "tpu"], "auto | cpu | gpu"),
        (["--resume", "--overwrite"], "give only one"),
        (["--json"], "`run` has no option --json"),
        (["--fast"], "unknown option '--fast'"),
        (["-o"], "needs a value"),
    ],
)
def test_bad_command_line(words, expected):
    assert expected in refusal(write(CLEAN), *words)


@pytest.mark.parametrize("words", [["nowhere.yaml"], ["case.yml", "--fast"], ["case.yml", "size=0"]])
def test_many_ranks_report_once(words):
    write(CLEAN)
    assert refusal(*words, ranks=3) == refusal(*words)


def test_no_gpu_is_said_plainly():
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "--device gpu" in refusal(write(CLEAN), "--device", "gpu", env=hidden)
    assert "on CPU" in fieldwork("run", "case.yml", env=hidden).stdout
    assert "test skipped" in fieldwork("devices", "--test", env=hidden).stdout


def test_every_instruction_set_gives_the_same_image(run):
    baseline = run(write(CLEAN), env={"FIELDWORK_CPU": "baseline"})
    assert baseline.attrs["run"]["device"] == "CPU (baseline)"
    assert_same_bits(run("case.yml"), baseline)
    assert "FIELDWORK_CPU=sse" in refusal("case.yml", "--device", "cpu", env={"FIELDWORK_CPU": "sse"})


def test_quiet_run_says_nothing():
    assert fieldwork("run", write(CLEAN), "--quiet").stdout == ""
    assert Results("case.out")["image/iterations"].shape == (9, 12)


def test_check_plans_for_other_ranks_and_writes_nothing():
    plan = fieldwork("check", CONFIG / "mandelbrot/set.yaml", "--ranks", 8, "--device", "gpu").stdout
    assert "64 bands of 32 rows" in plan
    assert "output: 16.8 MB" in plan
    assert not list(Path().iterdir())


@pytest.mark.parametrize("ranks", [1, 2])
def test_bench_prints_one_object_and_writes_nothing(ranks):
    timed = json.loads(
        fieldwork("bench", CONFIG / "mandelbrot/set.yaml", "size=64", "--json", ranks=ranks).stdout
    )
    assert list(timed) == ["solver", "device", "ranks", "threads", "seconds", "work", "unit", "rate", "parts"]
    assert (timed["ranks"], timed["work"], timed["unit"]) == (ranks, 64 * 64, "pixels")
    assert timed["rate"] == pytest.approx(timed["work"] / timed["seconds"], rel=1e-5)
    assert set(timed["parts"]["exchange"]) == {"seconds", "work", "unit", "rate"}
    assert not list(Path().iterdir())


def test_help_and_devices():
    assert "iterations: a whole number in [1, 1e9]; default 1000" in fieldwork("help", "mandelbrot").stdout
    assert "fieldwork bench CASE" in fieldwork("--help").stdout
    assert "the nearest is 'check'" in only_error(fieldwork("chek", status=2).stderr)
    assert [line[:6] for line in fieldwork("devices", ranks=2).stdout.splitlines()[:2]] == [
        "rank 0",
        "rank 1",
    ]
