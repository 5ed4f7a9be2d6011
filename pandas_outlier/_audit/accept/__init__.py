"""Leave out the findings that the user accepted, or that are within a tolerance.

`options.py` validates the keywords. `reviewer.py` applies them to one frame. It asks
`accepted_issues.py` about lines of `Report.issues`, and `accepted_findings.py` about lines of
`find`.
"""
