from marble_line.commissioning import OK, findings
from marble_line.settings import Settings


def test_a_routing_rule_for_a_misspelt_grade_is_named(synthetic_model):
    rules = [{"grade": "EXTRA", "uniform": 2}, {"grade": "comercial", "pallet": "trade"}]
    settings = Settings().changed({"classifier": {"model": str(synthetic_model)}, "routing": rules})
    status, detail = next(rest for part, *rest in findings(settings, "") if part == "model")
    assert status == OK
    assert detail.split("; ")[1:] == [
        "the routing rule for 'comercial' fits none, did you mean 'commercial'?"
    ]
