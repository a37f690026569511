from pathlib import Path

import covey
from examples import make_customers

EXAMPLE = Path(make_customers.__file__).with_name("customers.csv")


def test_the_script_writes_the_example(tmp_path):
    make_customers.write_customers(tmp_path / "customers.csv")
    assert (tmp_path / "customers.csv").read_text() == EXAMPLE.read_text()


def test_a_plain_run_finds_the_kinds_of_shopper():
    shares = [cluster.share for cluster in covey.cluster(EXAMPLE).clusters]
    for found, shopper in zip(shares, make_customers.SHOPPERS, strict=True):
        assert abs(found - shopper.share) < 0.03
