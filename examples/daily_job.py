"""A scheduled job: judge today's file by a saved baseline, and send a page if anything looks wrong.

python examples/daily_job.py BASELINE.json TODAY.csv FOLDER

It exits with 1 unless the report is ok. FOLDER gets report.html and findings.csv. Lines that a
person copies from findings.csv to FOLDER/accept.csv are not raised again. If SMTP_HOST and MAIL_TO
are set, the page is mailed there. Make the baseline once, from a table of past rows:

    history.outliers.fit().save("baseline.json")

Without arguments, it shows all this on a table that scikit-learn ships.
"""

import os
import smtplib
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine

import pandas_outlier


def judge(baseline_path, today_path, folder):
    folder = Path(folder)
    try:
        today = pd.read_csv(today_path)
    except pd.errors.EmptyDataError:
        today = pd.DataFrame()
    accept = pd.read_csv(folder / "accept.csv") if (folder / "accept.csv").exists() else None
    report = pandas_outlier.load(baseline_path).report(
        today, title=Path(today_path).name, accept=accept
    )
    findings = pd.concat([report.reasons.reset_index(names="row"), report.overall])
    findings.to_csv(folder / "findings.csv", index=False)
    page = report.to_html(folder / "report.html")
    print(report.summary())
    if not report.ok and "SMTP_HOST" in os.environ:
        send(report.summary(), page, os.environ["SMTP_HOST"], os.environ["MAIL_TO"])
    return 0 if report.ok else 1


def send(summary, page, host, address):
    message = EmailMessage()
    message["From"] = message["To"] = address
    message["Subject"] = ": ".join(summary.splitlines()[:2])
    message.set_content(summary)
    message.add_attachment(page, subtype="html", filename="report.html")
    with smtplib.SMTP(host) as server:
        server.send_message(message)


def demonstrate(folder):
    wines = load_wine(as_frame=True).frame
    today = wines.sample(10, random_state=0)
    wines.drop(today.index).outliers.fit().save(folder / "baseline.json")
    today.iloc[3, today.columns.get_loc("alcohol")] *= 10
    today.to_csv(folder / "today.csv", index=False)
    paths = folder / "baseline.json", folder / "today.csv", folder
    print(f"The job would exit with {judge(*paths)}.\n")
    (folder / "findings.csv").rename(folder / "accept.csv")
    print(f"Once that is accepted, it would exit with {judge(*paths)}.")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        sys.exit(judge(*sys.argv[1:]))
    if len(sys.argv) > 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        demonstrate(Path(scratch))
