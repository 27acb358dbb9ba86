"""Looking things up in an audit's summary."""


def statuses(audit):
    return {check["name"]: check["status"] for check in audit["checks"]}


def value(audit, metric):
    return audit["metrics"][metric]["value"]


def covers(audit, metric, truth):
    return audit["metrics"][metric]["low"] <= truth <= audit["metrics"][metric]["high"]
