"""All that is not a plain array, turned into the contents of a Recording.

`files` opens a path. Text and worksheets become a table through `text` or `workbook`, `rows`, `header` and
`samples`; mat and NumPy files through `stored` and `arrays`; other `formats` are opened by their own
libraries. `forms` takes what is in memory, with `eeg` and `labelled` for the objects of MNE and xarray.
`tables` then decides what each column is.
"""
