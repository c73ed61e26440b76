import shutil

from playwright.sync_api import expect

from rigs import HEIGHT, recording


def test_the_guided_step_takes_a_height_and_a_moment_and_shows_the_cameras(page, tmp_path):
    recording(tmp_path / "phones", rig=None, late_frames=(0, 20, 0, 0))
    page.goto("/upload/")
    page.get_by_label("Choose files").set_input_files(
        shutil.make_archive(tmp_path / "phones", "zip", tmp_path / "phones")
    )
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Frames a second").fill("30")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("The person's height").fill(f"{HEIGHT:.0f}")
    page.get_by_role("button", name="Calibrate").click()
    page.get_by_text("is ambiguous").wait_for()
    for camera, frame in {"cam1": 50, "cam2": 32, "cam3": 50, "cam4": 50}.items():
        page.get_by_label(f"Moment in {camera}").fill(str(frame))
    page.get_by_role("button", name="Use this moment").click()
    page.locator("#rig-scene canvas").wait_for()
    expect(page.get_by_text("The calibration is kept as")).to_be_visible()
    expect(page.get_by_text("is ambiguous")).to_have_count(0)
    assert abs(float(page.get_by_label("Offset of cam2").input_value()) - 20 / 30) < 1 / 30
