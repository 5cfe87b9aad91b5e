"""Grades an ordinary nbgrader notebook, whose checks need live objects and so run in the worker."""

from dataclasses import replace

from recitation.grading.checks import points_for
from recitation.grading.lesson import Role
from recitation.grading.session import Bench, Session
from recitation.grading.verdict import Judgement, Verdict


def judge(bench: Bench) -> Judgement:
    """A shown run of the released checks for feedback, then a hidden run for the points."""
    program = bench.work.runnable()
    judgement = Judgement()
    with Session(bench, shown=True) as shown:
        results = {piece: shown.run(piece) for piece in program}
        judgement.outputs = shown.outputs
    judgement.incidents = [
        f"{piece.source.name if piece.source else 'an added cell'} {reasons[0]}"
        for piece, reasons in bench.offences.items()
    ]
    if any(exercise.check.text != exercise.check.released for exercise in bench.notebook.exercises):
        with Session(bench, shown=False) as hidden:
            for piece in program:
                if piece.source and piece.role is Role.CHECK and piece not in bench.offences:
                    results[piece] = hidden.run(replace(piece, text=piece.source.text))
                else:
                    hidden.run(piece)
    for exercise in bench.notebook.exercises:
        piece, most = bench.work.piece(exercise.check), exercise.check.points
        ran = results[piece]
        points = points_for(ran.value, most) if ran and not ran.errors else 0.0
        if piece in bench.offences:
            note = f"Your code {bench.offences[piece][0]}."
        else:
            note = shown.errors[piece][0] if shown.errors[piece] else "A hidden test failed."
        judgement.verdicts[exercise.name] = Verdict(points, "" if points == most else note)
    return judgement
