"""`generate`: suites that are seeded, distinct and worth checking."""

import hashlib

import pytest

# Stored jobs name their tests by seed and number, so these must never change.
DIGESTS = {"mixed": "64926689736a69e1", "random": "37255cefb3c41e8f", "cycles": "9c99da92b87c9e1f"}


@pytest.fixture
def generate(phasecheck, tmp_path):
    def suite(folder, *options):
        assert phasecheck.run("generate", "--out", tmp_path / folder, *options).returncode == 0
        return {path.name: path.read_text() for path in sorted((tmp_path / folder).iterdir())}

    return suite


@pytest.mark.parametrize("kind", DIGESTS)
def test_a_seed_always_gives_the_same_distinct_tests(generate, kind):
    suite = generate("a", "--generator", kind, "--count", 1000, "--seed", 7)
    assert len({text.partition("\n")[2] for text in suite.values()}) == 1000
    assert hashlib.sha256(repr(suite).encode()).hexdigest()[:16] == DIGESTS[kind]
    for word in ["memory_scope_work_group", "local ", "barrier(", "fence(", "= *x", "seq_cst"]:
        assert any(word in text for text in suite.values()), word


def test_a_range_is_part_of_its_suite_and_another_seed_is_not(generate):
    whole = generate("a", "--count", 60)
    assert generate("b", "--first", 50, "--count", 10) == dict(list(whole.items())[50:])
    assert not set(generate("c", "--count", 60, "--seed", 2).values()) & set(whole.values())


def test_every_test_can_be_checked_and_some_mix_their_accesses(generate, phasecheck, tmp_path):
    generate("a", "--count", 400)
    report = phasecheck.document("check", ".", "--model", "opencl-phased", cwd=tmp_path / "a")
    assert report["summary"]["error"] == report["summary"]["incomplete"] == 0
    assert min(report["summary"]["pass"], report["summary"]["fail"]) > 50
    assert any(result["phases"] for result in report["results"])
    direct = ("check", "--generator", "mixed", "--count", 400, "--model", "opencl-phased")
    assert [each["outcomes"] for each in phasecheck.document(*direct)["results"]] == [
        each["outcomes"] for each in report["results"]
    ]


def test_a_cycle_is_what_sc_forbids_and_a_weak_model_may_allow(phasecheck):
    words = ("check", "--generator", "cycles", "--count", 400, "--model", "sc,opencl-phased")
    holds = [result["condition"]["holds"] for result in phasecheck.document(*words)["results"]]
    assert not any(holds[::2])
    assert 40 < sum(holds[1::2]) < 360
