from django.apps import AppConfig


class AnnotationsConfig(AppConfig):
    name = "posefold_web.annotations"

    def ready(self) -> None:
        from posefold_web.annotations.retiming import keep_on_their_pictures
        from posefold_web.datasets.versions import inputs_changed

        inputs_changed.connect(keep_on_their_pictures)
