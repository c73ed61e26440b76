from typing import Any

from django import template

from posefold_web.jobs.models import Job
from posefold_web.jobs.queue import QueueState

register = template.Library()


@register.inclusion_tag("jobs/status.html", takes_context=True)
def job_status(context: Any, job: Job) -> dict[str, Any]:
    state = vars(context["request"]).setdefault("queue_state", QueueState()).of(job)
    left = state.seconds_left
    return {"job": state, "left": left and (f"{left} s" if left < 90 else f"{round(left / 60)} min")}
