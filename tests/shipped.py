"""The lessons that the repository ships."""

import pytest

from recitation.course import SHIPPED, Course
from recitation.grading import lesson

COURSE = Course.at(SHIPPED)
every_lesson = pytest.mark.parametrize("name", COURSE.lessons())


def notebook_of(name):
    (notebook,) = lesson.load(COURSE, name).notebooks
    return notebook
