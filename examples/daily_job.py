"""A scheduled job: judge today's file by a saved baseline, and send a page if it fails.

python examples/daily_job.py BASELINE.json TODAY.csv FOLDER

It exits with 0 if the verdict is pass or warn, with 1 if it is fail, and with 2 if the file could
not be judged. FOLDER always gets report.html, result.json and issues.csv. Lines that a person
copies from issues.csv to FOLDER/accept.csv are not raised again. If SMTP_HOST and MAIL_TO are set,
the page is mailed there unless the job exits with 0. Make the baseline once, from past rows:

    history.outliers.fit().save("baseline.json")

If you save it with `secret=`, so that it still knows identifiers, put that in BASELINE_SECRET.
Without arguments, it shows all this on a table that scikit-learn ships.
"""

import json
import os
import smtplib
import sys
import tempfile
import traceback
from email.message import EmailMessage
from pathlib import Path

import jinja2
import pandas as pd

import pandas_outlier

EXIT_CODES = {"pass": 0, "warn": 0, "fail": 1, None: 2}
# An error message may quote the file, so the template escapes it.
ERROR_PAGE = jinja2.Template(
    "<!doctype html><meta charset=utf-8><pre>{{ summary }}</pre>", autoescape=True
)


def judge(baseline_path, today_path, folder):
    try:
        today = pd.read_csv(today_path)
    except pd.errors.EmptyDataError:
        today = pd.DataFrame()
    accept = pd.read_csv(folder / "accept.csv") if (folder / "accept.csv").exists() else None
    baseline = pandas_outlier.load(baseline_path, secret=os.environ.get("BASELINE_SECRET"))
    return baseline.report(today, title=Path(today_path).name, accept=accept, on_mismatch="report")


def run(baseline_path, today_path, folder):
    """Yesterday's files are replaced in any case, so that nobody takes them for today's."""
    folder = Path(folder)
    try:
        report = judge(baseline_path, today_path, folder)
        summary, page = report.summary(), report.to_html()
        result, issues = report.to_dict(), report.issues
    except Exception as error:
        traceback.print_exc()
        why = f"{type(error).__name__}: {error}"
        summary = f"{Path(today_path).name}\nIt could not be judged.\n{why}"
        page = ERROR_PAGE.render(summary=summary)
        result = {"verdict": None, "error": why}
        issues = pd.DataFrame(columns=["key", "low", "high"])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "result.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
    issues.to_csv(folder / "issues.csv", index=False)
    print(summary)
    if (code := EXIT_CODES[result["verdict"]]) and "SMTP_HOST" in os.environ:
        try:
            send(summary, page, os.environ["SMTP_HOST"], os.environ["MAIL_TO"])
        except (OSError, KeyError) as error:
            print(f"The page could not be mailed: {error!r}", file=sys.stderr)
    return code


def send(summary, page, host, address):
    message = EmailMessage()
    message["From"] = message["To"] = address
    message["Subject"] = ": ".join(summary.splitlines()[:2])
    message.set_content(summary)
    message.add_attachment(page, subtype="html", filename="report.html")
    with smtplib.SMTP(host) as server:
        server.send_message(message)


def demonstrate(folder):
    from sklearn.datasets import load_wine

    wines = load_wine(as_frame=True).frame
    today = wines.sample(20, random_state=0)
    wines.drop(today.index).outliers.fit().save(folder / "baseline.json")
    today.assign(alcohol=today.alcohol * 10).to_csv(folder / "today.csv", index=False)
    paths = folder / "baseline.json", folder / "today.csv", folder
    print(f"The job would exit with {run(*paths)}.\n")
    (folder / "issues.csv").rename(folder / "accept.csv")
    print(f"Once that is accepted, it would exit with {run(*paths)}.")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        with tempfile.TemporaryDirectory() as scratch:
            demonstrate(Path(scratch))
    elif len(sys.argv) != 4:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    else:
        try:
            sys.exit(run(*sys.argv[1:]))
        except OSError:  # The folder cannot be written to.
            traceback.print_exc()
            sys.exit(2)
