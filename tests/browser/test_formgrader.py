"""A TA grades and marks with formgrader's buttons alone."""

from classroom import ESSAY, LESSON, feedback, hand_in, new_course, query, run, solved
from lab import Lab, expect, server


def test_autograde_mark_and_export(browser, tmp_path):
    course = new_course(tmp_path)
    hand_in(
        course, "made-up", solved(essay=f"{ESSAY} <img src=x onerror=\"document.title='owned'\">")
    )
    with server(course.root) as address:
        lab = Lab(browser, *address)
        page = lab.page

        def press(column):
            page.locator(f"td.{column} a").first.click()
            expect(page.locator("#success-modal")).to_be_visible()

        lab.visit("/lab")  # signs in
        lab.visit("/formgrader/manage_assignments")
        press("assign")
        assert "BEGIN" not in (course.root / "release" / LESSON / f"{LESSON}.ipynb").read_text()
        lab.visit(f"/formgrader/manage_submissions/{LESSON}")
        press("autograde")

        ((submission,),) = query(course, "select id from submitted_notebook")
        lab.visit(f"/formgrader/submissions/{submission}/")
        expect(page.get_by_text("<img src=x onerror=")).to_be_visible()
        page.get_by_text("Marking scheme").click()
        expect(page.frame_locator("details iframe").get_by_text("1 point: no")).to_be_visible()
        expect(page.locator("input#predict")).to_have_attribute("placeholder", "2")
        for field, text in (
            ("input#trajectory", "1.5"),
            ("#trajectory-comment", "Say how to mend it."),
        ):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()
        assert page.title() != "owned"

        for button in ("autograde", "generate-feedback"):  # neither may lose the mark
            lab.visit(f"/formgrader/manage_submissions/{LESSON}")
            press(button)
    assert "Say how to mend it." in feedback(course, "made-up")
    assert "hidden.cases" not in feedback(course, "made-up")
    assert run(course.root, "export", LESSON, "--out", "scores.csv").returncode == 0
    assert (course.root / "scores.csv").read_text().endswith(",1.5,3,3,0,17.5,18\n")
