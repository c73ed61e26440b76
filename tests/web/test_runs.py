from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from posefold.data.motion import Motion
from posefold.formats.motion.files import read_motion
from posefold.formats.motion.trc import write_trc
from posefold_web.jobs.models import Job
from posefold_web.runs.demo import load_demo
from posefold_web.runs.models import Run


def status(member, run):
    return member.get(f"/api/v1/runs/{run.pk}/").json()


def test_a_run_is_a_hull_job_and_then_a_tracking_job(member, run, work):
    assert status(member, run)["status"] == "queued"
    work()
    assert list(Job.objects.order_by("pk").values_list("kind", "status"))[1:] == [("hull", "done"), ("track", "done")]
    assert status(member, run)["mean_error_mm"] < 8
    assert b"review-data" in member.get(run.get_absolute_url()).content


def test_a_start_from_the_reference_is_recorded_and_is_one_frame(run):
    assert (run.start_source, run.start_file_name) == ("reference", "truth.trc")
    assert len(read_motion(run.start_pose_file).joints) == 1


def test_a_start_from_a_file_is_recorded(start, walk_files):
    start(
        start_source="file",
        start_file=SimpleUploadedFile("first.trc", walk_files["truth.trc"]),
        **{"hms.threshold": "0.9"},
    )
    run = Run.objects.get()
    assert (run.start_source, run.start_file_name, run.parameters["threshold"]) == ("file", "first.trc", 0.9)


def test_the_reference_is_never_a_silent_default(start):
    assert b"Choose the file to start from" in start(start_source="file").content
    assert not Run.objects.exists()


def test_a_bad_parameter_or_file_is_named_on_the_form(start):
    assert b"cannot take 7 for threshold" in start(**{"hms.threshold": "7"}).content
    assert (
        b">bad.trc: not a valid TRC"
        in start(start_source="file", start_file=SimpleUploadedFile("bad.trc", b"?")).content
    )


def test_a_failed_run_says_why(member, start, work, truth, tmp_path):
    write_trc(tmp_path / "far.trc", Motion(truth.joints[:1] + 900, 60))
    start(start_source="file", start_file=SimpleUploadedFile("far.trc", (tmp_path / "far.trc").read_bytes()))
    work()
    failed = status(member, Run.objects.get())
    assert failed["status"] == "failed"
    assert failed["job"]["error"].startswith("start_pose.trc: the start pose is not on the person")


def test_a_cancelled_run_is_not_worked_on(member, run, work):
    member.post(f"/api/v1/runs/{run.pk}/cancel/")
    work()
    assert status(member, run)["status"] == "cancelled"
    assert not run.result_folder.exists()


def test_the_demo_is_loaded_once_marked_synthetic_and_tracked(work, log_in):
    load_demo()
    load_demo()
    work()
    methods = dict(Run.objects.filter(job__status="done").values_list("sequence__demo", "method"))
    assert methods == {"walk": "auto", "one-camera": "torus", "depth": "auto"}
    run = Run.objects.get(sequence__demo="walk")
    assert (run.sequence.synthetic, run.status) == (True, "done")
    assert (run.method, run.start_source, run.job.after) == ("auto", "found", None)
    assert run.mean_error_mm < 25
    assert b"Knee flexion" in log_in("viewer", run.sequence.dataset.team.name).get(run.get_absolute_url()).content


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True)


def test_a_method_its_preset_cameras_frames_and_seed_reach_the_tracker(start, work):
    start(method="pf-tle", cameras=["cam1", "cam2", "cam4"], frames="20:30", seed=5, **{"pf-tle.preset": "thesis"})
    work()
    run = Run.objects.get()
    assert (run.record["method"], run.record["parameters"]["momentum"], run.record["seed"]) == ("pf-tle", 0, 5)
    assert run.record["cameras"] == ["cam1", "cam2", "cam4"]
    assert read_motion(run.result_folder / "joints.trc").first_frame == 20
