"""A log as an analysis reads it, and as the items of a live audit."""

import voirdire


def result(audit, *files, **options):
    return voirdire.analyze(audit, *files, **options).results[audit]


def figure(found, metric):
    return found.metrics[metric].estimate.value


def asked(audit, data, **options):
    plan = voirdire.dry_run(audit, data=data, model="openai/any", **options)
    [items] = plan.experiment.items.values()
    return items
