import shutil

from playwright.sync_api import expect

from pages import counter_at


def test_depth_is_uploaded_tracked_and_reviewed(page, depth_walk, tmp_path):
    folder = shutil.copytree(depth_walk, tmp_path / "sensor take")
    (folder / "actions.csv").write_text("start_frame,end_frame,action\n0,59,walk\n")
    page.goto("/upload/")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Frames a second").fill("30")
    page.get_by_role("button", name="Save").click()
    with page.expect_response(lambda response: "/layers/" in response.url and response.status == 200) as cloud:
        page.get_by_role("button", name="Start run").click()
        counter_at(page, 0)
    assert len(cloud.value.json()[0]["points"]) > 3 * 500
    expect(page.locator("#counter")).to_contain_text("walk")
    expect(page.get_by_text("of its actions are named as labelled")).to_be_visible()
