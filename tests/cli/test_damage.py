"""What an earlier case did to a worker's heap is no error of opfuzz's, and stops no run."""

from harness import BUILD, seeded

OPTIONS = ["--load", BUILD / "libdamage.so", "--property", "layout", "--disable", "learning"]


def test_an_error_that_its_case_does_not_give_alone_is_unconfirmed(opfuzz):
    run = opfuzz("run", "damage::late", *OPTIONS, *seeded(3000))
    row = run.rows["damage::late"]
    assert (run.status, run.report["errors"], row["tried"]) == (0, [], 3000)
    assert row["unconfirmed"] > 0


def test_an_error_that_its_case_gives_alone_is_reported(opfuzz):
    run = opfuzz("run", "damage::always", *OPTIONS, *seeded(100))
    (error,) = run.report["errors"]
    assert (run.status, "damage::always" in error) == (2, True)
