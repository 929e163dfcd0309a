"""A recipe's run as text."""

from collections import Counter

from firesentry_data.reports.tables.text import as_text, describe
from firesentry_data.spec.runs import JobReport, RunReport

_LISTED = 6


@describe.register
def _run(report: RunReport) -> str:
    alike: dict[tuple[int, str, str, str], list[JobReport]] = {}
    for job in report.jobs:
        alike.setdefault((job.step, job.name, job.status, "" if job.status == "failed" else job.note), []).append(job)
    rows = [["Step", "For", "Status", "Seconds", ""]]
    for (step, name, status, note), jobs in alike.items():
        more = f" and {len(jobs) - _LISTED:,} more" if len(jobs) > _LISTED else ""
        seconds = [job.seconds for job in jobs if job.seconds is not None]
        subjects = ", ".join(job.subject for job in jobs[:_LISTED]) + more
        rows.append([f"{step} {name}", subjects, status, f"{sum(seconds):.1f}" if seconds else "", note])

    failures = [f"{job.name} failed for {job.subject}: {job.note}" for job in report.jobs if job.status == "failed"]
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(job.status for job in report.jobs).items())
    place = f"The results {'will be' if report.dry_run else 'are'} in {report.out}"
    return "\n\n".join(filter(None, [as_text(rows, (0, 1, 2, 4)), "\n".join(failures), f"Jobs: {counts}. {place}"]))
