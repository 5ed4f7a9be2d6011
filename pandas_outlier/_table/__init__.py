"""Read DataFrames into arrays. No other folder needs to know about dtypes or text formats.

A `Column` (`column.py`) is an array of floats or of category codes, together with a `Field`
(`field.py`) that says what they stand for. The distinct values of a category are its *levels*.

A frame is read from the top down:

- `labelled.py` reads a frame whose outliers are known. `labels.py` reads the labels or scores, and
  `leaks.py` warns of features that restate them.
- `table.py` chooses the feature columns and reads them. `names.py` and `rows.py` find the columns
  and rows that arguments name, and `misread.py` notices a badly parsed file.
- `keys.py` reads the context and time columns.
- `cells.py` reads one Series of any dtype, and `times.py` its dates and durations.

Text is read as numbers or dates if no information is lost:

- `text.py` has the patterns, and `number_format.py` and `date_format.py` parse and write a format.
- `reading.py` chooses a column's format, and `lossless.py` may refuse it.
- `conversion.py` converts whole columns for fixes, and `impossible_dates.py` finds dates that exist
  in no format.

New rows are read as the first ones were by `schema.py`, for which `recovery.py` undoes what a CSV
file does to types.

Some files describe a column that has been read:

- `fillers.py` finds stand-ins for missing values, and `digits.py` the recorded precision.
- `collinear.py` finds collinear columns.
- `identifiers.py` tells identifiers from measurements, and `personal.py` finds the personal ones.
- `redacted.py` and `digests.py` replace identifiers by digests, for saved files.
"""
