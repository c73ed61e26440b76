from django.apps import AppConfig
from django.db.models.signals import post_save


class RunsConfig(AppConfig):
    name = "posefold_web.runs"

    def ready(self) -> None:
        from posefold_web.datasets.versions import inputs_changed
        from posefold_web.runs import following

        post_save.connect(following.follow_the_bin)
        inputs_changed.connect(following.follow_new_inputs)
