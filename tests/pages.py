"""Steps that several browser tests take."""


def upload(page, folder):
    """From the upload page to the saved sequence's."""
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Start run").wait_for()


def run_file(page, run_url, name):
    return page.request.get(run_url.replace("/runs/", "/api/v1/runs/") + f"files/{name}/")
