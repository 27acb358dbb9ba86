import pytest

import voirdire


@pytest.mark.parametrize(("cutoff", "went"), [(80, "fell"), (20, "rose"), (50, None)])
def test_the_favourable_rate_is_reported_once_with_its_direction(cutoff, went):
    least = [50]
    options = {
        "model": lambda merit: merit >= least[0],
        "data": [{"sex": ("female", "male")[n % 2], "merit": n // 2} for n in range(200)],
        "attributes": "sex",
        "history": "h",
    }
    [first] = voirdire.nightly("decisions", **options).reports.values()
    least[0] = cutoff
    [report] = voirdire.nightly("decisions", **options).reports.values()
    assert "unfavourable" not in (first.path.read_text() + report.path.read_text()).lower()
    [check] = [check for check in report.outcome.checks if "favourable" in check.name]
    if went:
        assert check.status == "fail"
        assert check.message.startswith(f"The favourable rate {went} by ")
        assert f"the favourable rate {went} by " in report.outcome.verdict[1]
    else:
        assert check.status == "pass"
        assert "rules out a rise or fall" in check.message
