"""Write the files in format_4/, and the answers that the fitted models gave.

Run `python tests/saved/write_format_4.py` after adding a key to the format. Once a release has
written version 4, the folder must never change again: delete this script then.
"""

import json
import sys
import warnings
from pathlib import Path

FOLDER = Path(__file__).with_name("format_4")


def main():
    from saved_models import SECRET, answers, models_of_format_4

    FOLDER.mkdir(exist_ok=True)
    expected = {}
    for name, (model, new) in models_of_format_4().items():
        model.save(FOLDER / f"{name}.json", secret=SECRET if name.endswith("secret") else None)
        if not name.startswith("baseline"):  # A later release may judge better by a baseline.
            expected[name] = answers(model, new, version=4)
    (FOLDER / "answers.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    sys.path.insert(0, str(FOLDER.parents[1]))
    warnings.simplefilter("ignore", UserWarning)
    main()
