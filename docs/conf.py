"""The HTML book. Its source folder is the project's root, so that links work here as they do on GitHub."""

import re
from textwrap import indent

import effconn

project = "effconn"
release = effconn.__version__
author = "The effconn contributors"
copyright = f"2026, {author}"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]
root_doc = "index"
include_patterns = ["index.rst", "README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst", "notebooks/*.ipynb"]
exclude_patterns = [".*", "build"]
default_role = "literal"

nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the solution", "Hide the solution"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_heading_anchors = 3
myst_dmath_double_inline = True

autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "sphinx_book_theme"
html_title = "effconn"
html_context = {"default_mode": "light"}  # The stored figures are drawn on white.
html_theme_options = {"use_download_button": False, "navbar_persistent": []}
html_static_path = ["static"]
html_css_files = ["book.css"]


def as_written(app, what, name, obj, options, lines):
    """Docstrings are plain text: formulas and option lists keep their layout, and only `code` is markup."""
    paragraphs = []
    for paragraph in "\n".join(lines).split("\n\n"):
        if re.search(r"^ |^\w+: .*\n\w+: ", paragraph, re.MULTILINE):
            paragraphs.append(".. code-block:: text\n\n" + indent(paragraph, "    "))
        else:
            paragraphs.append(re.sub(r"(`.*?`)|[|*_]", lambda match: match[1] or "\\" + match[0], paragraph))
    lines[:] = [*"\n\n".join(paragraphs).split("\n"), ""]


def setup(app):
    app.connect("autodoc-process-docstring", as_written)
