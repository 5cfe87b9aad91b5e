"""Sends nbgrader's commands and formgrader's buttons through recitation's grader."""

from recitation.grading.plugin import plug_in

plug_in(get_config(), __file__)  # noqa: F821  (nbgrader supplies get_config)
